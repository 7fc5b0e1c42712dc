// Finds shifts in the stored history of benchmark measurements.
#pragma once

#include "stats/levels.hpp"
#include "types/benchmark_run.hpp"
#include "types/measurement.hpp"

namespace torchrepro {

std::vector<Measurement> measurements_of(const BenchmarkRun& run);

// Whether the last measurement starts a new series, although its cell was measured before.
bool starts_new_series(const std::vector<Measurement>& measurements);

// One measure of one series.
struct Trend {
  const Measure* measure = nullptr;
  std::vector<const Measurement*> points;  // The oldest comes first.
  std::vector<Level> levels;
  size_t baseline = 0;  // This is the index of the lowest level since the last acceptance.
  bool is_up = false;   // The newest level lies above the baseline.

  [[nodiscard]] bool is_too_short() const {
    return points.size() < kMinFirstLevelLength + kMinLevelLength;
  }

  // Converts a logarithm to the measure's unit, or to a ratio.
  [[nodiscard]] double value_of(double logarithm) const;
};

// Returns the trends in the order in which their series began. They point into `measurements`,
// which must have the oldest first.
std::vector<Trend> trends_in(const std::vector<Measurement>& measurements,
                             const Acceptances& acceptances);

}  // namespace torchrepro
