// Stored measurements over time, and the shifts in them. Pure functions.
#pragma once

#include <map>

#include "stats/levels.hpp"
#include "types/benchmark_run.hpp"
#include "types/measurement.hpp"

namespace torchrepro {

std::vector<Measurement> measurements_of(const BenchmarkRun& benchmark_run);

// Whether the last is the first of its series, although its cell was measured before.
bool starts_afresh(const std::vector<Measurement>& measurements);

// One measure of one series.
struct Trend {
  const Measure* measure = nullptr;
  std::vector<const Measurement*> points;  // oldest first
  std::vector<Level> levels;
  size_t baseline = 0;  // the lowest level since the last acceptance
  bool is_up = false;   // the newest level lies above that

  [[nodiscard]] bool is_too_short() const { return points.size() < kLeastFirstLevel + kLeastLevel; }

  // In the measure's unit, or a ratio.
  [[nodiscard]] double value_of(double logarithm) const;
};

// They point into `measurements`, which is oldest first. Series are in the order in which they
// began.
std::vector<Trend> trends_in(const std::vector<Measurement>& measurements,
                             const Acceptances& acceptances);

// The line of builds that a history follows: "conda:2.14", "nightly", or a path.
std::string track_of(const Result& result);

}  // namespace torchrepro
