// Decides which cells `bench` takes, alone or against which other. It starts no process.
#pragma once

#include "types/case.hpp"
#include "types/cell.hpp"

namespace torchrepro {

struct Pairing {
  Strings compared;     // variants: each later one against the first, on each torch
  std::string variant;  // otherwise this one, on each later torch against the first
  std::vector<int> ranks;
  std::shared_ptr<const GpuSet> gpus;  // with them, the cells are CUDA's
};

// One or two cells each. Without a variant it takes `fixed`, or else the first; without ranks, the
// fewest that no version is excused from. Throws UsageError.
std::vector<std::vector<Cell>> pair_up(const std::vector<Case>& cases,
                                       const std::vector<PreparedEnvironment>& environments,
                                       const Pairing& pairing);

}  // namespace torchrepro
