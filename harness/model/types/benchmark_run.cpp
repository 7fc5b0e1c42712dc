#include "types/benchmark_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/contains.hpp"

namespace torchrepro {

Strings BenchmarkRun::labels() const {
  const Result& first = sides.front();
  const Result& second = sides.back();
  if (sides.size() == 1) return {first.key.torch};
  const auto build = [](const EnvironmentFacts& facts) {
    return facts.source == "path" ? facts.path : facts.id;
  };
  if (first.key.variant != second.key.variant) return {first.key.variant, second.key.variant};
  if (first.key.torch != second.key.torch) return {first.key.torch, second.key.torch};
  if (build(first.environment) == build(second.environment)) return {"first", "second"};
  return {build(first.environment), build(second.environment)};
}

std::string BenchmarkRun::title() const {
  const Result& first = sides.front();
  const Result& second = sides.back();
  return fmt::format("{}{}{}, {}, {}", first.key.case_name,
                     first.key.variant == second.key.variant && !first.key.is_plain()
                         ? " " + first.key.variant
                         : "",
                     first.key.torch == second.key.torch ? ", torch " + first.key.torch : "",
                     first.key.device, count_of(first.key.ranks, "rank"));
}

int exit_status(const std::vector<BenchmarkRun>& benchmark_runs) {
  std::vector<Verdict> obstacles;
  std::vector<Change> times;
  bool is_red = false;
  bool lacks_a_benchmark = false;
  for (const BenchmarkRun& benchmark_run : benchmark_runs) {
    if (benchmark_run.obstacle) {
      obstacles.push_back(benchmark_run.sides[*benchmark_run.obstacle].judgement.verdict);
      is_red = is_red || !is_green(obstacles.back());
    } else if (benchmark_run.sides.front().key.is_plain() && benchmark_run.comparisons.empty()) {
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
