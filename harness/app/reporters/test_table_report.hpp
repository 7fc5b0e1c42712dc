// Renders a suite's tests by torch version, for the terminal and as JSON.
#pragma once

#include "impact/test_table.hpp"
#include "reporters/sweep_report.hpp"

namespace torchrepro {

// Gives each version's counts, the tests whose outcome varies, and the causes of all failures.
std::string render_test_table(const TestTable& table, const std::vector<Result>& results,
                              const BisectHint& hint, Style style);

// Returns an object with the fields `torch`, `cells`, `tests` and `causes`.
Json test_table_to_json(const TestTable& table, const std::vector<Result>& results);

}  // namespace torchrepro
