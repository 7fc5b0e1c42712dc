// Records a program's torch calls, replays each alone on both sides, and finds those that differ.
#pragma once

#include "run/runner.hpp"
#include "types/call_difference.hpp"

namespace torchrepro {

struct DiffSettings {
  TorchRequest first;
  std::optional<TorchRequest> second;  // Without this, the CPU is compared with a GPU.
  std::shared_ptr<const GpuSet> gpus;  // That GPU is one of these.
  Selection selection;
  int steps = 0;  // The program is stopped after this many steps of an optimiser, unless it is 0.
  int64_t most_bytes = 1'000'000'000;
  bool stores_runs = true;
};

// The scripts of the differences go into `scripts`. Throws Error after an interrupt.
DiffFindings diff_program(LocalRunner& local, const Case& target, const DiffSettings& settings,
                          const fs::path& scripts, Status& status);

// Compares two cells that are ready to run, and stores nothing. Returns names such as
// "torch.clamp".
Strings calls_that_differ(Runner& runner, const Cell& first, const Cell& second, Status& status);

}  // namespace torchrepro
