#include "types/test_result.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "util/error.hpp"

namespace torchrepro {
namespace {

constexpr std::array kTestOutcomeNames = {"passed", "failed", "skipped", "not-run"};

}  // namespace

std::string name_of(TestOutcome outcome) {
  return kTestOutcomeNames.at(static_cast<size_t>(outcome));
}

TestOutcome test_outcome_named(const std::string& name) {
  const auto* const found = std::ranges::find(kTestOutcomeNames, name);
  if (found == kTestOutcomeNames.end()) throw Error("unknown outcome of a test \"" + name + "\"");
  return static_cast<TestOutcome>(found - kTestOutcomeNames.begin());
}

Strings groups_holding(const std::string& test) {
  Strings groups;
  const size_t parameters = std::min(test.find('['), test.size());
  for (size_t end = parameters; end > 0; --end) {
    const char next = test[end];
    if (next == '/' || next == '.' || next == '[' || test.compare(end, 2, "::") == 0)
      groups.push_back(test.substr(0, end));
  }
  return groups;
}

std::string count_outcomes(const std::vector<TestResult>& tests) {
  Strings counts;
  for (const std::string name : kTestOutcomeNames) {
    const auto count = std::ranges::count(tests, test_outcome_named(name), &TestResult::outcome);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, replace_all(name, "-", " ")));
  }
  return join(counts, ", ");
}

}  // namespace torchrepro
