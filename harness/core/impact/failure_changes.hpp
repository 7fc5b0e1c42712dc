// A test suite fails in several ways at once, and an upgrade must show each that is new.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// Each is a copy of the new version's result, with that one failure.
struct FailureChanges {
  std::vector<Result> started;  // of a target or a test that did not fail before
  std::vector<Result> changed;  // of one that failed in another way
};

FailureChanges failure_changes(const Result& before, const Result& after);

}  // namespace torchrepro
