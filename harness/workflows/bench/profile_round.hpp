// Runs one more round under torch's profiler, to say where the slower benchmarks lose their time.
#pragma once

#include "bench/sides.hpp"
#include "bench/turns.hpp"
#include "types/comparison.hpp"
#include "types/profile.hpp"

namespace torchrepro {

// `plans` and `comparisons` have the same order, and the ranks get `variables`. A round that fails
// becomes the `problem` of each slowdown. Throws Error after an interrupt.
std::vector<SlowdownSources> profile_slowdowns(Sides& sides, const std::vector<StepPlan>& plans,
                                               const std::vector<Comparison>& comparisons,
                                               const Variables& variables);

}  // namespace torchrepro
