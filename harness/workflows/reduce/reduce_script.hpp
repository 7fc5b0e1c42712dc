// Shrinks a script for as long as it passes on one torch and fails in the same way on another.
#pragma once

#include "plan/planner.hpp"
#include "reduce/scratch_copy.hpp"
#include "run/runner.hpp"

namespace torchrepro {

// The first line of a reduced script starts with this.
constexpr const char* kReducedMark = "# Reduced by torchrepro";

struct ReduceSettings {
  TorchRequest good;
  TorchRequest bad;
  Selection selection;
  fs::path script;  // The target names this file by a path that is relative to the current folder.
  fs::path output_name;
  std::optional<Pattern> match;
  double budget = 0;  // No smaller script is tried after this many seconds.
  Strings writable;   // The script may change files under these folders.
};

struct Reduction {
  std::string problem;  // This says why the script cannot be reduced.
  bool is_error = false;
  std::string source;
  std::shared_ptr<const ScratchCopy> copy;  // This has the source under the output's name.
  size_t lines_before = 0;
  int trials = 0;
  double seconds = 0;
  bool ran_out_of_time = false;
};

// Throws Error if the reducer cannot run, or after an interrupt.
Reduction reduce_script(LocalRunner& local, const Case& target, const ReduceSettings& settings,
                        Status& status);

}  // namespace torchrepro
