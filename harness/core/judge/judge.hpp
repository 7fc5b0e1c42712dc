// Decides a cell's verdict by comparing what happened with what was expected.
#pragma once

#include "types/cell.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct JudgeOptions {
  bool require_checks = false;  // A pass that made no check is then an error.
};

// `observation` is ignored for a cell that does not run.
Result judge(const Cell& cell, const Observation& observation, JudgeOptions judge_options = {});

}  // namespace torchrepro
