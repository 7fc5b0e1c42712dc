// Compares a suite's failures on two versions, so that an old failure does not hide a new one.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// Each result is a copy of the new version's, with only one of its failures.
struct FailureChanges {
  std::vector<Result> started;  // The target or test did not fail before.
  std::vector<Result> changed;  // The target or test failed in another way before.
};

FailureChanges failure_changes(const Result& before, const Result& after);

}  // namespace torchrepro
