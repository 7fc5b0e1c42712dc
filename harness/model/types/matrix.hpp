// The results of a run, in rows and columns.
#pragma once

#include "types/result.hpp"

namespace torchrepro {

// Indexes into the cells of a whole run.
using CellIndexes = std::vector<size_t>;

// A row is one variant of a target at one device and rank count. A column is one torch.
struct Matrix {
  std::vector<Result> results;  // The results are stored row after row.
  size_t columns = 1;

  [[nodiscard]] size_t rows() const { return results.size() / columns; }

  // JSON documents name a cell by this index.
  [[nodiscard]] size_t index_of(size_t row, size_t column) const {
    return (row * columns) + column;
  }

  [[nodiscard]] const Result& at(size_t row, size_t column) const {
    return results.at(index_of(row, column));
  }
};

}  // namespace torchrepro
