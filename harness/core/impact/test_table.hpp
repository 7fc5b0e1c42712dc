// A table of one suite's tests by torch version, for a run on any number of versions.
#pragma once

#include <optional>
#include <vector>

#include "impact/causes.hpp"
#include "types/matrix.hpp"

namespace torchrepro {

struct TestRow {
  std::string id;
  std::vector<TestOutcome> outcomes;  // There is one for each column of the table.
  std::optional<size_t> cause;        // This is its cause on the newest version on which it fails.

  [[nodiscard]] bool varies() const;
};

struct TestTable {
  CellIndexes cells;  // These are the columns, with the oldest torch first.
  std::vector<TestRow> rows;
  std::vector<FailureCause> causes;
  std::vector<std::set<size_t>> columns_of_cause;  // This has the columns that show each cause.
};

// `cells` are the results of one target, with the oldest torch first. The table has no rows if
// none of them has a test.
TestTable test_table_of(const std::vector<Result>& results, const CellIndexes& cells);

}  // namespace torchrepro
