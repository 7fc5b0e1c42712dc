#include "upgrade/random_parameters.hpp"

namespace torchrepro {
namespace {

// A draw from a few values can repeat the first run's by chance.
constexpr int kMostDraws = 3;

using IdsByFunction = std::map<std::string, std::set<std::string>>;

IdsByFunction ids_by_function(const Result& result) {
  IdsByFunction ids;
  for (const TestResult& test : result.reported.tests) {
    if (function_of(test.id) != test.id) ids[function_of(test.id)].insert(test.id);
  }
  return ids;
}

// Returns the functions that have both lost a test and gained one.
Strings functions_with_other_ids(const RowRunner& runner, const std::vector<TestChange>& tests) {
  const TestIndex old(runner.first_result(kOldTorch));
  const TestIndex now(runner.first_result(kNewTorch));
  std::set<std::string> lost;
  std::set<std::string> gained;
  for (const TestChange& test : tests) {
    if (!now.knows(test.after.id)) lost.insert(function_of(test.id()));
    if (!old.knows(test.before.id)) gained.insert(function_of(test.id()));
  }
  Strings functions;
  std::ranges::set_intersection(lost, gained, std::back_inserter(functions));
  return functions;
}

}  // namespace

void pair_random_parameters(RowRunner& runner, TargetChanges& changes) {
  if (!changes.is_suite) return;
  Strings open = functions_with_other_ids(runner, changes.tests);
  std::erase(open, kWholeTarget);
  IdsByFunction first = ids_by_function(runner.first_result(kOldTorch));
  std::set<std::string> random;
  for (int draw = 0; draw < kMostDraws && !open.empty(); ++draw) {
    for (const auto& [function, ids] : ids_by_function(runner.run_with_new_ids(kOldTorch, open))) {
      if (ids != first[function] && std::erase(open, function) > 0) random.insert(function);
    }
  }
  if (random.empty()) return;
  changes.tests =
      compare_tests(runner.first_result(kOldTorch), runner.first_result(kNewTorch), random);
}

}  // namespace torchrepro
