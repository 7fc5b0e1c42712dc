#include "types/benchmark_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/contains.hpp"

namespace torchrepro {

Strings BenchmarkRun::labels() const {
  const Result& first = sides.front();
  const Result& second = sides.back();
  if (sides.size() == 1) return {first.torch};
  const auto build = [](const EnvironmentFacts& facts) {
    return facts.source == "path" ? facts.path : facts.id;
  };
  if (first.variant != second.variant) return {first.variant, second.variant};
  if (first.torch != second.torch) return {first.torch, second.torch};
  if (build(first.environment) == build(second.environment)) return {"first", "second"};
  return {build(first.environment), build(second.environment)};
}

std::string BenchmarkRun::title() const {
  const Result& first = sides.front();
  const Result& second = sides.back();
  return fmt::format(
      "{}{}{}, {}, {}", first.case_name,
      first.variant == second.variant && !first.is_plain() ? " " + first.variant : "",
      first.torch == second.torch ? ", torch " + first.torch : "", first.device,
      count_of(first.ranks, "rank"));
}

int exit_status(const std::vector<BenchmarkRun>& benchmark_runs) {
  std::vector<Verdict> obstacles;
  std::vector<Change> times;
  bool is_red = false;
  bool lacks_a_benchmark = false;
  for (const BenchmarkRun& benchmark_run : benchmark_runs) {
    if (benchmark_run.obstacle) {
      obstacles.push_back(benchmark_run.sides[*benchmark_run.obstacle].verdict);
      is_red = is_red || !is_green(obstacles.back());
    } else if (benchmark_run.sides.front().is_plain() && benchmark_run.comparisons.empty()) {
      lacks_a_benchmark = true;  // in a folder of cases, some may have none
    }
    for (const Comparison& comparison : benchmark_run.comparisons) {
      // A side alone has been measured, however roughly.
      times.push_back(benchmark_run.sides.size() == 1 ? Change::kSame
                                                      : comparison.readings.front().change);
      for (const Reading& reading : comparison.readings)
        is_red = is_red || reading.change == Change::kUp;
    }
  }
  if (contains(obstacles, Verdict::kError)) return kExitError;
  if (is_red) return kExitRed;
  if (lacks_a_benchmark) return kExitUsage;
  if (times.empty()) return obstacles.empty() ? kExitUsage : kExitAllSkipped;
  const auto is_open = [](Change change) { return change == Change::kInconclusive; };
  return std::all_of(times.begin(), times.end(), is_open) ? kExitInconclusive : 0;
}

}  // namespace torchrepro
