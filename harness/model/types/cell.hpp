// A cell is one variant of a target, on one torch, device and rank count.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "types/case.hpp"
#include "types/environment.hpp"
#include "types/gpus.hpp"

namespace torchrepro {

// Points into the cases and environments that it was planned from.
struct Cell {
  const Case* target = nullptr;
  const Variant* variant = nullptr;
  const PreparedEnvironment* torch = nullptr;
  const GpuSet* gpus = nullptr;  // none for a cell on the CPU
  int ranks = 1;
  std::vector<FailurePattern> expected;  // any one of them; none means that it must pass
  std::string skip_reason;
  std::string error;

  [[nodiscard]] std::string device() const { return gpus != nullptr ? "cuda" : "cpu"; }
  [[nodiscard]] bool runs() const { return skip_reason.empty() && error.empty(); }

  // CUDA is never forked: a process that has started it cannot hand it on, or change its GPUs.
  [[nodiscard]] bool can_fork() const {
    return target->language == Language::kPython && !target->plain && target->forks &&
           gpus == nullptr;
  }

  // These are only for a cell that runs.
  [[nodiscard]] const Environment& environment() const;
  [[nodiscard]] Dependencies dependencies() const;
};

}  // namespace torchrepro
