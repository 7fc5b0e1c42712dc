// What an upgrade does to a target or to one of its tests.
#pragma once

#include <string>

#include "util/text.hpp"

namespace torchrepro {

enum class Effect {
  kStartsFailing,
  kStopsRunning,  // A test that passed is now skipped, or is not run.
  kChangesValues,
  kWorkaroundCanGo,  // The documented failure is gone from every cell.
  kStopsFailing,     // An undocumented failure is gone.
  kFailsDifferently,
  kStillFails,
  kFlaky,  // Only a test has this effect. Its runs on one version disagree.
  kNotCompared,
  kUnaffected
};

// Returns the name that JSON documents use, such as "starts-failing".
std::string name_of(Effect effect);

// The columns of an upgrade's matrix.
constexpr size_t kOldTorch = 0;
constexpr size_t kNewTorch = 1;

// What a difference is put down to, when more than torch has moved.
enum class Blame {
  kTorch,    // Nothing else moved, or the old torch works with all that did.
  kOther,    // The old torch shows the same difference with what else moved.
  kUnknown,  // What else moved has not been ruled out.
};

std::string name_of(Blame blame);

}  // namespace torchrepro
