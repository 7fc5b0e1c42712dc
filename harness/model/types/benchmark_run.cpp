#include "types/benchmark_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/contains.hpp"

namespace torchrepro {

Strings BenchmarkRun::labels() const {
  const CellKey& first = sides.front().key;
  const CellKey& second = sides.back().key;
  if (sides.size() == 1) return {first.torch};
  const auto build = [](const Result& side) {
    return side.environment.source == "path" ? side.environment.path : side.environment.id;
  };
  if (first.variant != second.variant) return {first.variant, second.variant};
  if (first.torch != second.torch) return {first.torch, second.torch};
  if (build(sides.front()) == build(sides.back())) return {"first", "second"};
  return {build(sides.front()), build(sides.back())};
}

std::string BenchmarkRun::title() const {
  const CellKey& first = sides.front().key;
  const CellKey& second = sides.back().key;
  return fmt::format(
      "{}{}{}, {}, {}", first.case_name,
      first.variant == second.variant && !first.is_plain() ? " " + first.variant : "",
      first.torch == second.torch ? ", torch " + first.torch : "", first.device,
      count_of(first.ranks, "rank"));
}

int exit_status(const std::vector<BenchmarkRun>& runs) {
  std::vector<Verdict> failed_verdicts;
  bool has_measured = false;
  bool is_red = false;
  bool is_open = false;
  bool lacks_a_benchmark = false;
  for (const BenchmarkRun& run : runs) {
    if (run.failed_side) {
      failed_verdicts.push_back(run.sides[*run.failed_side].judgement.verdict);
      is_red = is_red || !is_green(failed_verdicts.back());
    } else if (run.sides.front().key.is_plain() && run.comparisons.empty()) {
      lacks_a_benchmark = true;  // This is an error only for a plain target. A case may have none.
    }
    for (const Comparison& comparison : run.comparisons) {
      has_measured = true;
      for (const Reading& reading : comparison.readings) {
        is_red = is_red || reading.change == Change::kUp;
        // A single side is never inconclusive, however roughly it was measured.
        is_open = is_open || (run.sides.size() > 1 && reading.estimate &&
                              reading.change == Change::kInconclusive);
      }
    }
  }
  if (contains(failed_verdicts, Verdict::kError)) return kExitError;
  if (is_red) return kExitRed;
  if (lacks_a_benchmark) return kExitUsage;
  if (!has_measured) return failed_verdicts.empty() ? kExitUsage : kExitAllSkipped;
  return is_open ? kExitInconclusive : 0;
}

}  // namespace torchrepro
