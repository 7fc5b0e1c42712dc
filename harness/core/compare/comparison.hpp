// Decides from a benchmark's samples whether the sides differ.
#pragma once

#include <optional>

#include "types/comparison.hpp"

namespace torchrepro {

struct ComparisonRules {
  std::optional<double> tolerance;  // This fraction of a step's time is tolerated.
  double alpha = 0.05;              // This is the chance that any of the intervals ever misses.
};

// Returns a comparison for each benchmark. Each benchmark must have at least one round.
std::vector<Comparison> compare(const std::vector<Samples>& benchmarks,
                                const ComparisonRules& rules);

// Whether everything is decided, so that no more rounds are needed.
bool is_decided(const std::vector<Comparison>& comparisons);

// Whether the interval of any measure reaches above its tolerance.
bool may_be_worse(const std::vector<Comparison>& comparisons);

}  // namespace torchrepro
