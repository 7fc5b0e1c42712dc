#include "reporters/test_table_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "reporters/cause_report.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMostRows = 40;
constexpr size_t kMostCauses = 20;

std::string mark_of_test(TestOutcome outcome, Style style) {
  if (outcome == TestOutcome::kFailed) return style.paint("FAIL", Verdict::kRegressed);
  if (outcome == TestOutcome::kPassed) return "pass";
  return outcome == TestOutcome::kSkipped ? "skip" : "-";
}

Strings torch_of(const std::set<size_t>& columns, const TestTable& table,
                 const std::vector<Result>& results) {
  Strings versions;
  for (const size_t column : columns) versions.push_back(results[table.cells[column]].key.torch);
  return versions;
}

std::string render_rows(const TestTable& table, const std::vector<Result>& results, Style style) {
  std::vector<Strings> rows = {{""}};
  for (const size_t cell : table.cells)
    rows.front().push_back(style.bold(printable(results[cell].key.torch)));
  for (const TestOutcome outcome :
       {TestOutcome::kPassed, TestOutcome::kFailed, TestOutcome::kSkipped, TestOutcome::kNotRun}) {
    Strings counts = {"  " + replace_all(name_of(outcome), "-", " ")};
    for (size_t column = 0; column < table.cells.size(); ++column) {
      counts.push_back(std::to_string(std::ranges::count_if(
          table.rows, [&](const TestRow& row) { return row.outcomes[column] == outcome; })));
    }
    if (std::cmp_less(std::ranges::count(counts, "0"), table.cells.size())) rows.push_back(counts);
  }
  size_t varying = 0;
  for (const TestRow& row : table.rows) {
    if (!row.varies() || ++varying > kMostRows) continue;
    if (varying == 1) rows.push_back({"  Tests that differ:"});
    rows.push_back({"  " + printable(shortened(row.id, 100))});
    for (const TestOutcome outcome : row.outcomes)
      rows.back().push_back(mark_of_test(outcome, style));
  }
  return align(rows) + (varying > kMostRows
                            ? fmt::format("  And {} more, which --json has.\n", varying - kMostRows)
                            : "");
}

// Returns the command that bisects the first place at which the cause's example starts to fail.
std::string bisect_line(const TestTable& table, size_t cause, const std::vector<Result>& results,
                        const BisectHint& hint) {
  const std::string& test = table.causes[cause].example_test;
  const TestRow& row = *std::ranges::find(table.rows, test, &TestRow::id);
  for (const size_t column : table.columns_of_cause[cause]) {
    if (!hint || column == 0 || row.outcomes[column - 1] != TestOutcome::kPassed ||
        row.outcomes[column] != TestOutcome::kFailed)
      continue;
    const std::string line =
        hint(results[table.cells[column - 1]], results[table.cells[column]], test);
    return printable("    Bisect: " + line + "\n");
  }
  return "";
}

}  // namespace

std::string render_test_table(const TestTable& table, const std::vector<Result>& results,
                              const BisectHint& hint, Style style) {
  const CellKey& key = results[table.cells.front()].key;
  std::string text =
      fmt::format("\n{}, {}, has {}:\n{}", style.bold(printable(key.case_name)),
                  count_of(key.ranks, key.device == "cuda" ? "GPU" : "rank"),
                  count_of(table.rows.size(), "test"), render_rows(table, results, style));
  for (size_t i = 0; i < std::min(table.causes.size(), kMostCauses); ++i) {
    const FailureCause& cause = table.causes[i];
    text += fmt::format("\n  {}: {}\n    On {}\n{}{}", count_of(cause.tests.size(), "test"),
                        printable(cause.signature),
                        join(torch_of(table.columns_of_cause[i], table, results), ", "),
                        render_place_and_example(cause, 4), bisect_line(table, i, results, hint));
    if (const int64_t id = results[cause.cell].id; id != 0)
      text += fmt::format("    See: torchrepro show --cell {}\n", id);
  }
  if (table.causes.size() > kMostCauses)
    text += fmt::format("\n  And {}.\n", count_of(table.causes.size() - kMostCauses, "more cause"));
  return text;
}

Json test_table_to_json(const TestTable& table, const std::vector<Result>& results) {
  Json tests = Json::array();
  for (const TestRow& row : table.rows) {
    Strings outcomes;
    for (const TestOutcome outcome : row.outcomes) outcomes.push_back(name_of(outcome));
    tests.push_back(
        {{"id", row.id}, {"outcomes", outcomes}, {"cause", row.cause ? Json(*row.cause) : Json()}});
  }
  Json causes = Json::array();
  for (const FailureCause& cause : table.causes) {
    const Strings versions = torch_of(table.columns_of_cause[causes.size()], table, results);
    causes.emplace_back(cause_to_json(cause))["torch"] = versions;
  }
  Strings versions;
  for (const size_t cell : table.cells) versions.push_back(results[cell].key.torch);
  return {{"torch", versions},
          {"cells", table.cells},
          {"tests", std::move(tests)},
          {"causes", std::move(causes)}};
}

}  // namespace torchrepro
