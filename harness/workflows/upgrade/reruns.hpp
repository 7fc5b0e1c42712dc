// Runs again what differs between the two versions, so that chance is not blamed on the upgrade.
#pragma once

#include "impact/findings.hpp"
#include "upgrade/row_runner.hpp"

namespace torchrepro {

// Marks each test whose runs on one version disagree as flaky, and each such value as noise.
void run_differences_again(RowRunner& runner, TargetChanges& changes, Tolerance tolerance);

// Returns the tests that recorded these values, or none if only a whole run records them all.
Strings tests_recording(const std::vector<ChangedValue>& values);

// Returns the records of a later run that can be compared with those of the first.
Records records_if_passed(const Result& again);

}  // namespace torchrepro
