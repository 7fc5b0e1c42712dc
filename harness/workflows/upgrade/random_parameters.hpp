// Finds the test functions that draw their parameters at random, and so get other ids in each run.
#pragma once

#include "impact/findings.hpp"
#include "upgrade/row_runner.hpp"

namespace torchrepro {

// Pairs such a function's tests in order, so that none of them seems to stop running. A function
// counts only if its ids also differ between two runs on the old version.
void pair_random_parameters(RowRunner& runner, TargetChanges& changes);

}  // namespace torchrepro
