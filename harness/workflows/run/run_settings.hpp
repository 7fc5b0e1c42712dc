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
  // The user chose `cores`. No more ranks than that then run at once, and the cells of a plain
  // target may overlap, although they share a folder.
  bool jobs_were_given = false;
  bool fresh = false;  // Every rank is a new process, and none is forked.
  bool reuse = false;
  int repeat = 1;
  fs::path results;  // The paths of the logs are stored relative to this folder.
};

}  // namespace torchrepro
