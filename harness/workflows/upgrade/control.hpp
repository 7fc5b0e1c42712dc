// Finds what moved along with torch, and tries the old torch with it before torch is blamed.
#pragma once

#include "impact/findings.hpp"
#include "upgrade/row_runner.hpp"

namespace torchrepro {

// Returns nothing if a side's environment could not be made.
MovedParts what_else_moved(RowRunner& runner);

// Sets the blame of each test that gets worse, and of each changed value. If `may_run` is false,
// nothing is run, and nothing is ruled out.
void rule_out_what_else_moved(RowRunner& runner, TargetChanges& changes, Tolerance tolerance,
                              bool may_run);

}  // namespace torchrepro
