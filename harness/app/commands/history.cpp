#include <fmt/format.h>

#include "commands/commands.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/trends.hpp"
#include "store/benchmark_store.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

// By name alone: the case may be gone, or have been measured in another checkout.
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

}  // namespace

int history(const HistoryOptions& options) {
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
  for (const Trend& trend : trends_in(measurements, benchmarks.acceptances())) {
    if (!options.accept || !trend.is_up) continue;
    benchmarks.accept(trend);
    ++accepted;
  }
  const std::vector<Trend> trends = trends_in(measurements, benchmarks.acceptances());
  const bool output_is_taken = options.json == "-";
  print_for_people(render_trends(trends, Style::of(output_is_taken ? stderr : stdout)) +
                       (options.accept ? "\nAccepted " + count_of(accepted, "shift") + ".\n" : ""),
                   output_is_taken);
  if (!options.json.empty()) {
    deliver(options.json, dump_document({{"schema", kSchema}, {"trends", trends_to_json(trends)}}));
  }
  return std::any_of(trends.begin(), trends.end(), std::mem_fn(&Trend::is_up)) ? kExitRed : 0;
}

}  // namespace torchrepro::cli
