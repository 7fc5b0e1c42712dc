// What samples show. Pure functions.
#pragma once

#include <optional>

#include "types/comparison.hpp"

namespace torchrepro {

struct ComparisonRules {
  std::optional<double> tolerance;  // of a step's time, as a fraction
  double alpha = 0.05;              // the chance that any of the intervals ever misses
};

// One for each benchmark. Each must have a round.
std::vector<Comparison> compare(const std::vector<Samples>& benchmarks,
                                const ComparisonRules& rules);

// Whether more rounds have nothing left to decide.
bool is_decided(const std::vector<Comparison>& comparisons);

}  // namespace torchrepro
