// Splits a history into stretches that lie at one level each.
#pragma once

#include <cstddef>
#include <functional>

#include "stats/summary.hpp"

namespace torchrepro {

constexpr size_t kLeastFirstLevel = 4;
constexpr size_t kLeastLevel = 3;  // anything shorter is a spike

struct Level {
  size_t begin = 0;
  size_t end = 0;
  double value = 0;
};

// The difference that counts as none, given the lower of two levels.
using Tolerated = std::function<double(double)>;

// Neighbours differ by more than is tolerated, and by more than the history's own noise explains.
std::vector<Level> levels_in(const Numbers& history, const Tolerated& tolerated);

}  // namespace torchrepro
