// Says where the slower side of a benchmark spends its extra time.
#pragma once

#include "types/comparison.hpp"
#include "types/profile.hpp"

namespace torchrepro {

// This stands among the operators for the rest of a step: Python, loading data and waiting.
constexpr const char* kOutsideOperators = "(outside any operator)";

// Whether the second side takes longer or compiles more, which a profile may explain.
bool is_slower(const Comparison& comparison);

// Gives each operator its median over several profiles of one side, which a disturbance in one of
// them does not move. The compiler's events are those of the last.
Profile typical_profile(const std::vector<Profile>& profiles);

SlowdownSources sources_of_slowdown(const Comparison& comparison, const Profile& first,
                                    const Profile& second);

}  // namespace torchrepro
