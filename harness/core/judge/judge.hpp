// Holds what happened against what was expected. A pure function.
#pragma once

#include "types/cell.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct JudgeOptions {
  bool require_checks = false;  // a pass without a check is an error
};

// For a cell that does not run, `observation` is not looked at.
Result judge(const Cell& cell, const Observation& observation, JudgeOptions judge_options = {});

}  // namespace torchrepro
