// Change-point detection: splits a history of measurements into stretches at one level each.
#pragma once

#include <cstddef>
#include <functional>

#include "stats/summary.hpp"

namespace torchrepro {

constexpr size_t kMinFirstLevelLength = 4;
constexpr size_t kMinLevelLength = 3;  // A shorter stretch is a spike, not a level.

struct Level {
  size_t begin = 0;
  size_t end = 0;
  double value = 0;
};

// Returns the largest difference that is ignored, given the lower of two levels.
using Tolerated = std::function<double(double)>;

// Neighbouring levels differ by more than is tolerated, and by more than the noise explains.
std::vector<Level> levels_in(const Numbers& history, const Tolerated& tolerated);

}  // namespace torchrepro
