// A run's whole matrix before any torch is supplied, and the ways to divide it.
#pragma once

#include <functional>

#include "plan/planner.hpp"
#include "types/cell.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

// Indexes into a grid's cells, in order.
using CellIndexes = std::vector<size_t>;

class Grid {
 public:
  // A block of rows for each selection, with a column for each choice.
  Grid(const std::vector<Case>& cases, const std::vector<ResolvedTorch>& columns,
       const std::vector<Selection>& selections);
  Grid(const Grid&) = delete;  // its cells point into it
  Grid& operator=(const Grid&) = delete;
  ~Grid() = default;

  [[nodiscard]] size_t column_of(const Cell& cell) const;

  // The same wherever the same cells are planned from the same sources.
  [[nodiscard]] std::string identity(const std::function<Strings(const Case&)>& sources_of) const;

  // The variants of one case on one torch, device and rank count, which share their start-up.
  // Ordered by torch.
  [[nodiscard]] std::vector<CellIndexes> bundles() const;

  // For each cell, from 1 to `count`. A shard is a stretch of bundles, so it installs few versions.
  [[nodiscard]] std::vector<int> shard_of_each(int count) const;

  std::vector<ResolvedTorch> choices;             // the columns of each block in turn
  std::vector<PreparedEnvironment> environments;  // one for each, empty until it is supplied
  std::vector<Cell> cells;
};

}  // namespace torchrepro
