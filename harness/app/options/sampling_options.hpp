// These options control how `bench` and `bisect` measure benchmarks.
#pragma once

#include <optional>

#include "bench/sampler.hpp"
#include "util/text.hpp"

namespace torchrepro::cli {

struct SamplingOptions {
  Strings only;
  std::string time = "auto";
  std::optional<double> budget;
  std::optional<double> round_seconds;
  std::optional<double> tolerance;  // The tolerance is a percentage.
  bool across_sources = false;
};

// Throws UsageError if a value is out of range.
Sampling sampling_of(const SamplingOptions& options);

}  // namespace torchrepro::cli
