// Drops the bulk of old runs from a store, and keeps their verdicts and measures.
#pragma once

#include <cstdint>

#include "store/store.hpp"

namespace torchrepro {

struct Pruned {
  size_t runs = 0;  // These runs lost logs or details.
  int64_t freed_bytes = 0;
};

// Prunes the runs that began at least `days` ago. Each cell's newest result stays whole.
Pruned prune(Store& store, double days);

}  // namespace torchrepro
