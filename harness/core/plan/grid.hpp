// All the cells of a run before any torch is installed, and the ways to divide them.
#pragma once

#include <functional>

#include "plan/planner.hpp"
#include "types/matrix.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

class Grid {
 public:
  // Plans a block of rows for each selection, with one column for each torch.
  Grid(const std::vector<Case>& cases, const std::vector<ResolvedTorch>& columns,
       const std::vector<Selection>& selections);

  // Returns a hash that is the same wherever the same cells are planned from the same sources.
  [[nodiscard]] std::string identity(const std::function<Strings(const Case&)>& sources_of) const;

  // Groups the variants of one case on one torch, device and rank count, because they share their
  // start-up. The groups are ordered by torch.
  [[nodiscard]] std::vector<CellIndexes> bundles() const;

  // Returns each cell's shard, from 1 to `count`. A shard is a run of consecutive bundles, so it
  // has few versions to install.
  [[nodiscard]] std::vector<int> shard_of_each(int count) const;

  std::vector<ResolvedTorch> choices;  // This has each block's columns in turn, for Cell::column.
  std::vector<Cell> cells;
};

}  // namespace torchrepro
