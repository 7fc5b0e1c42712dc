// Finds where a plain target's results change, from the oldest torch to the newest.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compare/value_differences.hpp"
#include "impact/test_table.hpp"
#include "types/matrix.hpp"
#include "types/result.hpp"

namespace torchrepro {

// The results that share a signature, as indexes into the run's results.
struct FailureGroup {
  std::string signature;
  std::vector<size_t> results;
};

struct Transition {
  enum class Kind { kBroke, kFixed, kFailsDifferently };

  Kind kind = Kind::kBroke;
  size_t before = 0;
  size_t after = 0;
  std::optional<size_t> from_group;
  std::optional<size_t> to_group;
};

// "broke", "fixed" or "fails-differently".
std::string name_of(Transition::Kind kind);

// A recorded value that differs between two neighbouring versions.
struct ValueTransition {
  size_t before = 0;
  size_t after = 0;
  ValueDifference difference;
};

// The failures and transitions of one target at one rank count.
struct Sweep {
  size_t first_result = 0;
  std::vector<FailureGroup> groups;
  std::vector<Transition> transitions;
  TestTable tests;
  std::vector<ValueTransition> values;
};

// Returns the cells that ran, or that skipped every test, with the oldest torch first.
CellIndexes oldest_first(const std::vector<Result>& results, CellIndexes cells);

// Returns a sweep for each row of a plain target. Cells that did not run are passed over.
std::vector<Sweep> sweeps_in(const Matrix& matrix);

}  // namespace torchrepro
