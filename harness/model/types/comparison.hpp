// The conclusions that are drawn from a benchmark's samples.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stats/interval.hpp"
#include "types/measure.hpp"

namespace torchrepro {

// One measure of one benchmark.
struct Reading {
  const Measure* measure = nullptr;
  Numbers values;  // This has each side's median over the rounds.

  // This estimates the logarithm of the second side over the first, or of the only side. It is
  // empty if the measure applies to only one of two sides.
  std::optional<Estimate> estimate;
  double tolerance = 0;  // This is a logarithm too.

  // This is how much the second side adds, in bytes or as a count. For a time it is a fraction,
  // because the machine's drift multiplies times.
  Estimate rise;

  // For a single side, this becomes kSame once the value is known to within the tolerance.
  Change change = Change::kInconclusive;

  // Returns "slower", "faster", "same" or "inconclusive". Memory and counts get "more" and "less".
  [[nodiscard]] std::string verdict() const;
};

struct Comparison {
  std::string benchmark;
  double tolerance = 0;           // This comes from the ComparisonRules.
  std::vector<Reading> readings;  // The time of a step comes first.
};

}  // namespace torchrepro
