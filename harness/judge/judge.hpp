// Holds what happened against what was expected. A pure function.
#pragma once

#include "judge/result.hpp"
#include "plan/planner.hpp"

namespace torchrepro {

struct Standards {
  bool require_checks = false;  // a pass without a check is an error
};

// For a cell that does not run, `observation` is not looked at.
Result judge(const Cell& cell, const Observation& observation, Standards standards = {});

}  // namespace torchrepro
