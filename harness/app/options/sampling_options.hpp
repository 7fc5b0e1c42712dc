// The options that say how `bench` and `bisect` measure.
#pragma once

#include <optional>

#include "bench/sampler.hpp"
#include "util/text.hpp"

namespace torchrepro::cli {

struct SamplingOptions {
  Strings only;
  std::optional<double> budget;
  std::optional<double> round_seconds;
  std::optional<double> tolerance;  // This is in per cent.
  bool across_sources = false;
};

// Throws UsageError.
Sampling sampling_of(const SamplingOptions& options);

}  // namespace torchrepro::cli
