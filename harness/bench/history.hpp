// Stored measurements over time, and the shifts in them. Pure functions.
#pragma once

#include <map>

#include "bench/bout.hpp"
#include "stats/levels.hpp"

namespace torchrepro {

// One benchmark of one bout, as the history needs it.
struct Measurement {
  struct Value {
    double logarithm = 0;  // of the value and its offset, or of the ratio
    double base = 1;       // what a ratio is a ratio to
  };

  int64_t id = 0;
  std::string date;    // of its run, in UTC
  std::string series;  // a fingerprint of all that must be alike
  std::string case_name;
  std::string title;  // the same for all of a series
  std::string benchmark;
  std::string machine;
  std::string source;
  std::string torch;  // of the last side
  bool is_ratio = false;
  double tolerance = 0;
  std::map<std::string, Value> values;  // by measure
};

std::vector<Measurement> measurements_of(const Bout& bout, const std::string& machine,
                                         const std::string& machine_fingerprint);

// Whether the last is the first of its series, although its cell was measured before.
bool starts_afresh(const std::vector<Measurement>& measurements);

// A measurement of the level that was last accepted, by series and measure.
using Acceptances = std::map<std::pair<std::string, std::string>, int64_t>;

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

}  // namespace torchrepro
