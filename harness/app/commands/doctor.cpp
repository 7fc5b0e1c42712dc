// `torchrepro doctor` checks that this machine can run cells.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "doctor/checks.hpp"
#include "json/result_json.hpp"
#include "options/values.hpp"

namespace torchrepro::cli {
namespace {

struct DoctorOptions {
  Strings gpus;
  bool cpu_only = false;
  std::string json;
};

const char* word_for(Health health) {
  constexpr std::array kWords = {"ok", "absent", "warning", "error"};
  return kWords.at(static_cast<size_t>(health));
}

std::string render_diagnosis(const Diagnosis& each, Style style) {
  constexpr size_t kMargin = 21;
  std::string word = fmt::format("{:<9}", word_for(each.health));
  if (each.health == Health::kError) word = style.paint(word, Verdict::kError);
  const std::string text = each.finding + (each.remedy.empty() ? "" : "\nto fix: " + each.remedy);
  return fmt::format("{}{:<12}{}\n", word, each.subject, trim(indent(printable(text), kMargin)));
}

int run_doctor(const DoctorOptions& options) {
  const std::vector<int> counts = counts_of(options.gpus, "--gpus");
  require_writable(options.json);
  std::vector<Diagnosis> all = check_compilers();
  append(all, check_installers());
  append(all, check_disks());
  if (!options.cpu_only)
    append(all,
           check_gpus(counts.empty() ? std::nullopt : std::optional(std::ranges::max(counts))));

  const Terminal terminal({options.json});
  Json checks = Json::array();
  for (const Diagnosis& each : all) {
    terminal.print(render_diagnosis(each, terminal.style()));
    checks.push_back({{"name", each.subject},
                      {"status", word_for(each.health)},
                      {"finding", each.finding},
                      {"remedy", text_or_null(each.remedy)}});
  }
  write_json(options.json, {{"schema", kSchema}, {"checks", checks}});
  return std::ranges::count(all, Health::kError, &Diagnosis::health) > 0 ? kExitError : 0;
}

}  // namespace

void add_doctor_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<DoctorOptions>();
  CLI::App& command =
      *app.add_subcommand("doctor", "Check the compilers, installers, disks, driver and GPUs");
  CLI::Option* gpus = add_list(command, "--gpus", options.gpus,
                               "Require as many GPUs as the largest of these counts, and test an "
                               "all-reduce on them (default: check any available GPUs)");
  command.add_flag("--cpu", options.cpu_only, "Do not check the driver or the GPUs")
      ->excludes(gpus);
  add_json(command, options.json);
  add_examples(command, {"doctor", "doctor --gpus 4"});
  set_action(command, invocation, options, run_doctor);
}

}  // namespace torchrepro::cli
