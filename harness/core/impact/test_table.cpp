#include "impact/test_table.hpp"

#include <algorithm>

#include "impact/test_index.hpp"

namespace torchrepro {
namespace {

// A file that fails or is skipped as a whole needs no row, if another version lists its tests.
Strings ids_in(const std::vector<Result>& results, const CellIndexes& cells,
               const std::vector<TestIndex>& indexes) {
  Strings ids;
  std::unordered_set<std::string> seen;
  for (const size_t cell : cells) {
    for (const TestResult& test : results[cell].reported.tests) {
      const auto lists_its_tests = [&test](const TestIndex& index) {
        return index.has_tests_in(test.id);
      };
      if (!(test.is_group && std::ranges::any_of(indexes, lists_its_tests)) &&
          seen.insert(test.id).second)
        ids.push_back(test.id);
    }
  }
  return ids;
}

}  // namespace

bool TestRow::varies() const {
  return std::ranges::adjacent_find(outcomes, std::not_equal_to()) != outcomes.end();
}

TestTable test_table_of(const std::vector<Result>& results, const CellIndexes& cells) {
  TestTable table{.cells = cells};
  std::vector<TestIndex> indexes;
  for (const size_t cell : cells) indexes.emplace_back(results[cell]);
  CauseList causes;
  std::map<size_t, std::set<size_t>> columns;
  for (const std::string& id : ids_in(results, cells, indexes)) {
    TestRow& row = table.rows.emplace_back(TestRow{.id = id});
    for (size_t column = 0; column < cells.size(); ++column) {
      const TestResult test = indexes[column].find(id);
      row.outcomes.push_back(test.outcome);
      for (const TestFailure& failure : test.failures) {
        row.cause = causes.add(id, failure, results[cells[column]], cells[column]);
        columns[*row.cause].insert(column);
      }
    }
  }
  std::vector<size_t> new_index;
  table.causes = causes.sorted(new_index);
  table.columns_of_cause.resize(new_index.size());
  for (const auto& [cause, own] : columns) table.columns_of_cause[new_index[cause]] = own;
  for (TestRow& row : table.rows) {
    if (row.cause) row.cause = new_index[*row.cause];
  }
  return table;
}

}  // namespace torchrepro
