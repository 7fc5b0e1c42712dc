// A confidence interval that stays valid when it is checked after every sample, and its verdict.
#pragma once

#include <cstddef>

#include "stats/summary.hpp"

namespace torchrepro {

// Fewer samples than this can agree by luck, and then look free of noise.
constexpr std::size_t kMinSamples = 5;

struct Estimate {
  double value = 0;
  double low = 0;  // The bounds are infinite while there are too few samples.
  double high = 0;
};

// Estimates the mean of independent, roughly normal samples. The chance that the interval ever
// misses the true mean, however long the sampling goes on, is at most `alpha`.
Estimate estimate_mean(const Numbers& samples, double alpha);

enum class Change { kUp, kDown, kSame, kInconclusive };

// Returns kSame if the whole interval is within the tolerance. Returns kUp or kDown if the estimate
// is beyond the tolerance, and the whole interval is beyond a third of it.
Change decide(const Estimate& difference, double tolerance);

}  // namespace torchrepro
