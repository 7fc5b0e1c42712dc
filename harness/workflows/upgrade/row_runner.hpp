// Runs one of the user's targets again, whole or in part, after an upgrade's matrix has run.
#pragma once

#include "run/runner.hpp"

namespace torchrepro {

class RowRunner {
 public:
  // The arguments must outlive the object.
  RowRunner(LocalRunner& local, const Grid& grid, const Matrix& matrix, size_t row, Status& status)
      : local_(&local), grid_(&grid), matrix_(&matrix), row_(row), status_(&status) {}

  // `column` is kOldTorch or kNewTorch.
  [[nodiscard]] const Result& first_result(size_t column) const {
    return matrix_->at(row_, column);
  }
  [[nodiscard]] const ResolvedTorch& choice(size_t column) const;

  // Returns the row's cell on a torch, without its dependencies. This installs what is missing.
  Cell cell_on(ResolvedTorch choice);
  const Cell& cell(size_t column);

  // Runs the tests with these ids, or everything if there are none. Nothing is stored. `purpose`
  // ends the line of progress, as in "again".
  Result run(const Cell& cell, const Strings& tests, const std::string& purpose);

  // Returns the cell with only these tests, or with all if there are none.
  [[nodiscard]] Cell with_tests(const Cell& cell, const Strings& tests) const;

  // Runs these test functions again. Unlike run(), this gives no test the id of an earlier one.
  Result run_with_new_ids(size_t column, const Strings& functions);

  [[nodiscard]] LocalRunner& local() const { return *local_; }
  [[nodiscard]] Status& status() const { return *status_; }

 private:
  LocalRunner* local_;
  const Grid* grid_;
  const Matrix* matrix_;
  size_t row_;
  Status* status_;
  std::map<size_t, Cell> cells_;
};

}  // namespace torchrepro
