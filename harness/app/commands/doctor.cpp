#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "commands/commands.hpp"
#include "doctor/checks.hpp"
#include "json/result_json.hpp"
#include "reporters/style.hpp"
#include "util/contains.hpp"

namespace torchrepro::cli {
namespace {

const char* word_for(Health health) {
  constexpr std::array kWords = {"ok", "absent", "warning", "error"};
  return kWords.at(static_cast<size_t>(health));
}

std::string render_diagnosis(const Diagnosis& each, Style style) {
  constexpr size_t kMargin = 21;
  std::string word = fmt::format("{:<9}", word_for(each.health));
  if (each.health == Health::kError) word = style.paint(word, Verdict::kError);
  const std::string text = each.finding + (each.remedy.empty() ? "" : "\nto mend: " + each.remedy);
  return fmt::format("{}{:<12}{}\n", word, each.subject, trim(indent(printable(text), kMargin)));
}

}  // namespace

int doctor(const DoctorOptions& options) {
  const std::vector<int> counts = counts_of(options.gpus, "--gpus");
  require_writable(options.json);
  std::vector<Diagnosis> all = check_compilers();
  append(all, check_installers());
  append(all, check_disks());
  if (!options.cpu_only)
    append(all,
           check_gpus(counts.empty() ? std::nullopt : std::optional(std::ranges::max(counts))));

  const bool output_is_taken = options.json == "-";
  Json checks = Json::array();
  for (const Diagnosis& each : all) {
    print_for_people(render_diagnosis(each, Style::of(output_is_taken ? stderr : stdout)),
                     output_is_taken);
    checks.push_back({{"name", each.subject},
                      {"status", word_for(each.health)},
                      {"finding", each.finding},
                      {"remedy", text_or_null(each.remedy)}});
  }
  if (!options.json.empty())
    deliver(options.json, dump_document({{"schema", kSchema}, {"checks", checks}}));
  const auto driver_failed = [](const Diagnosis& each) { return each.health == Health::kError; };
  return std::any_of(all.begin(), all.end(), driver_failed) ? kExitError : 0;
}

}  // namespace torchrepro::cli
