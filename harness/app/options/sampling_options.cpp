#include "options/sampling_options.hpp"

#include "bench/sampler.hpp"
#include "options/values.hpp"

namespace torchrepro::cli {

Sampling sampling_of(const SamplingOptions& options) {
  Sampling sampling{.only = options.only};
  if (options.time == "marked") sampling.timed = Timed::kMarked;
  if (options.time == "steps") sampling.timed = Timed::kSteps;
  if (options.time == "process") sampling.timed = Timed::kProcess;
  if (options.budget) sampling.budget = within("--budget", *options.budget, 1, kMaxTimeout);
  if (options.round_seconds)
    sampling.round_seconds = within("--round-seconds", *options.round_seconds, 0.01, 3600);
  if (options.tolerance)
    sampling.rules.tolerance =
        within("--tolerance, in per cent,", *options.tolerance, 0.5, 1000) / 100;
  return sampling;
}

}  // namespace torchrepro::cli
