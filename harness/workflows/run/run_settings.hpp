// The settings that decide how a runner executes and judges its cells.
#pragma once

#include "execute/executor.hpp"
#include "judge/judge.hpp"

namespace torchrepro {

struct RunSettings {
  ExecutorSettings executor;
  JudgeOptions judge_options;
  int cores = 1;
  int gpus = 0;
  bool plain_cells_overlap = false;  // They may run at once, although they share a folder.
  bool fresh = false;                // Every rank is a new process, and none is forked.
  bool reuse = false;
  int repeat = 1;
  fs::path results;  // The paths of the logs are stored relative to this folder.
};

}  // namespace torchrepro
