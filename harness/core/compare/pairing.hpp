// Decides which cells `bench` measures, and which of them it compares with each other.
#pragma once

#include "types/case.hpp"
#include "types/cell.hpp"

namespace torchrepro {

struct Pairing {
  Strings compared;     // Each later variant is compared with the first, on each torch.
  std::string variant;  // Otherwise this variant is compared between the first torch and the rest.
  std::vector<int> ranks;
  std::shared_ptr<const GpuSet> gpus;  // If this is set, the cells run on CUDA.
};

// Returns one or two cells for each benchmark run. The variant defaults to `fixed`, or else the
// first one. The rank count defaults to `fewest_ranks`. Throws UsageError.
std::vector<std::vector<Cell>> pair_up(const std::vector<Case>& cases,
                                       const std::vector<PreparedEnvironment>& environments,
                                       const Pairing& pairing);

}  // namespace torchrepro
