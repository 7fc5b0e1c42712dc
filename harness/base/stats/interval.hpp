// An interval that may be looked at after every new sample, and what it decides.
#pragma once

#include <cstddef>

#include "stats/summary.hpp"

namespace torchrepro {

// A handful of processes can agree by luck, and then look free of noise.
constexpr std::size_t kLeastSamples = 5;

struct Estimate {
  double value = 0;
  double low = 0;  // the bounds are infinite while there are too few samples
  double high = 0;
};

// Of the mean of independent, roughly normal samples. The chance that it ever misses, however long
// the sampling goes on, is at most `alpha`.
Estimate estimate_mean(const Numbers& samples, double alpha);

enum class Change { kUp, kDown, kSame, kInconclusive };

// For an estimate of a difference. It is the same only if the whole interval is within the
// tolerance. It has changed if the estimate is beyond that, and the whole interval beyond a third.
Change decide(const Estimate& difference, double tolerance);

}  // namespace torchrepro
