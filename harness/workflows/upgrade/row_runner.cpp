#include "upgrade/row_runner.hpp"

#include <fmt/format.h>

#include "impact/test_index.hpp"
#include "run/suite_runner.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

const ResolvedTorch& RowRunner::choice(size_t column) const {
  return grid_->choices.at(grid_->cells.at(matrix_->index_of(row_, column)).column);
}

Cell RowRunner::cell_on(ResolvedTorch choice) {
  const Cell& planned = grid_->cells.at(matrix_->index_of(row_, 0));
  Cell cell = with_environment(planned, share(local_->environments.prepare(std::move(choice))));
  throw_if_interrupted();
  return cell;
}

const Cell& RowRunner::cell(size_t column) {
  if (!cells_.contains(column)) cells_.emplace(column, cell_on(choice(column)));
  return cells_.at(column);
}

Result RowRunner::run(const Cell& cell, const Strings& tests, const std::string& purpose) {
  const std::string what =
      tests.empty() ? shortened(cell.target->name, 60) : count_of(tests.size(), "test");
  const Activity running(
      *status_, fmt::format("running {} on torch {} {}", what, cell.torch->label, purpose));
  return local_->runner.try_once(with_tests(cell, tests));
}

Cell RowRunner::with_tests(const Cell& cell, const Strings& tests) const {
  const TestIndex now(first_result(kNewTorch));
  const bool are_new = std::ranges::all_of(tests, [&now](const auto& id) { return now.knows(id); });
  return with_only_tests(cell, tests, first_result(are_new ? kNewTorch : kOldTorch));
}

Result RowRunner::run_with_new_ids(size_t column, const Strings& functions) {
  const Cell& again = cell(column);
  const Activity running(
      *status_, fmt::format("running {} on torch {} again, to compare the parameters",
                            count_of(functions.size(), "test function"), again.torch->label));
  return local_->runner.try_once(with_only_tests(again, functions, Result()));
}

}  // namespace torchrepro
