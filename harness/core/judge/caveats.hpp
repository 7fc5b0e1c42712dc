// Finds what a cell left untried, although nothing in it failed.
#pragma once

#include "types/observation.hpp"

namespace torchrepro {

// Returns why the cell tried nothing, or did not finish its tests. Otherwise it returns "".
std::string why_nothing_was_tried(const Observation& observation);

// Returns the reasons to doubt the cell's checks. `--require-checks` accepts none of them.
Strings doubts_about_checks(const Observation& observation);

// Returns those doubts, and all else that a reader of the result should know.
Strings caveats_of(const Observation& observation);

}  // namespace torchrepro
