// `torchrepro history` shows the lasting shifts in what `bench` has measured.

#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/trends.hpp"
#include "store/benchmark_store.hpp"
#include "util/interrupt.hpp"

namespace torchrepro::cli {
namespace {

struct HistoryOptions {
  std::string target;
  std::optional<Strings> command;
  Strings only;
  bool accept = false;
  std::string json;
};

// Selects by name alone, since the case may be gone or have been measured in another checkout.
std::vector<Measurement> chosen_by(const HistoryOptions& options, std::vector<Measurement> all) {
  const auto keep = [&all](const std::string& what, const Strings& wanted, auto field) {
    if (wanted.empty()) return;
    Strings known;
    for (const Measurement& each : all) add_once(known, each.*field);
    std::erase_if(all, [&](const Measurement& each) { return !contains(wanted, each.*field); });
    if (all.empty()) {
      throw UsageError(fmt::format(R"(no {} "{}" has been measured{})", what, wanted.front(),
                                   suggestion(wanted.front(), known)));
    }
  };
  if (!options.target.empty()) {
    keep("target", {options.target, absolute_path(options.target).filename()},
         &Measurement::case_name);
  }
  keep("benchmark", options.only, &Measurement::benchmark);
  return all;
}

int run_history(HistoryOptions options) {
  end_on_interrupts();
  if (options.command) options.target = shell_words(*options.command);
  require_writable(options.json);
  const std::string nothing = "nothing has been measured in " + results_folder().string() +
                              "; run `torchrepro bench` first";
  if (!Store::exists_in(results_folder())) throw UsageError(nothing);
  Store store(results_folder());
  BenchmarkStore benchmarks(store);
  std::vector<Measurement> measurements = benchmarks.measurements("");
  if (measurements.empty()) throw UsageError(nothing);
  measurements = chosen_by(options, std::move(measurements));

  size_t accepted = 0;
  std::vector<Trend> trends = trends_in(measurements, benchmarks.acceptances());
  for (const Trend& trend : trends) {
    if (!options.accept || !trend.is_up) continue;
    benchmarks.accept(trend);
    ++accepted;
  }
  if (accepted > 0) trends = trends_in(measurements, benchmarks.acceptances());
  const Terminal terminal({options.json});
  terminal.print(render_trends(trends, terminal.style()) +
                 (options.accept ? "\nAccepted " + count_of(accepted, "shift") + ".\n" : ""));
  write_json(options.json, {{"schema", kSchema}, {"trends", trends_to_json(trends)}});
  return std::ranges::any_of(trends, &Trend::is_up) ? kExitRed : 0;
}

}  // namespace

void add_history_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<HistoryOptions>();
  CLI::App& command = *app.add_subcommand(
      "history", "Show lasting changes in the measurements that `bench` has stored");
  command
      .add_option("target", options.target,
                  "The name of a measured case or file, or -- COMMAND (default: all)")
      ->type_name("");
  add_list(command, "--only", options.only, "Show only this benchmark; may be repeated")
      ->type_name("NAME");
  command.add_flag("--accept", options.accept,
                   "Accept each lasting slowdown or growth that is shown as the new baseline");
  add_json(command, options.json);
  add_examples(command, {"history", "history strict_zip --accept"});
  invocation.take_trailing_command(command, options.command);
  set_action(command, invocation, options, run_history);
}

}  // namespace torchrepro::cli
