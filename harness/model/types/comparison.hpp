// What a benchmark's samples show.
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
  Numbers values;  // each side's median over the rounds

  // The logarithm of the second side over the first, or of the only side. None where the measure
  // applies to only one of two.
  std::optional<Estimate> estimate;
  double tolerance = 0;  // as a logarithm too

  // What the second side adds: a fraction of a time, since the machine's drift multiplies those,
  // and otherwise bytes or a count.
  Estimate rise;

  // A side alone is the same once it is known to within the tolerance.
  Change change = Change::kInconclusive;

  // "slower", "faster", "same" or "inconclusive"; "more" and "less" for what is not a time.
  [[nodiscard]] std::string verdict() const;
};

struct Comparison {
  std::string benchmark;
  double tolerance = 0;           // of the rules
  std::vector<Reading> readings;  // a step's time comes first
};

}  // namespace torchrepro
