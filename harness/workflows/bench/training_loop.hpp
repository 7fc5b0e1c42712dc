// Plans the timing of a training loop that has no marks. Its steps cannot be repeated, so a round
// has only as many as the loop takes. fixtures/python/torchrepro/_training_steps.py finds them.
#pragma once

#include "bench/turns.hpp"

namespace torchrepro {

// Steps through the loop for some seconds, or to the program's end. Returns nothing if it has too
// few steps for a round.
std::optional<StepPlan> plan_training_loop(const std::string& benchmark, BenchmarkServer& server,
                                           std::optional<double> round_seconds);

// Returns a sentence that says which of the loop's steps a round times.
std::string describe_timed_steps(const StepPlan& plan);

}  // namespace torchrepro
