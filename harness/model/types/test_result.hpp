// What is concluded about one test of a suite, over all the ranks and workers that ran it.
#pragma once

#include <string>
#include <vector>

#include "types/failure.hpp"

namespace torchrepro {

enum class TestOutcome { kPassed, kFailed, kSkipped, kNotRun };

std::string name_of(TestOutcome outcome);

// Throws Error for an unknown name.
TestOutcome test_outcome_named(const std::string& name);

struct TestFailure {
  Outcome outcome = Outcome::kFailed;
  Failure failure;
  std::string subtest;  // This is a text such as "(size=3)", if a subtest failed.
};

struct TestResult {
  std::string id;
  TestOutcome outcome = TestOutcome::kNotRun;
  double seconds = 0;
  bool is_group = false;  // This is a file or a class that failed, or was skipped, as a whole.
  std::string reason;     // This says why the test was skipped or not run.
  int skipped_subtests = 0;
  std::vector<TestFailure> failures;  // A failed test has one, or one for each failed subtest.
  bool ended_the_run = false;         // Its crash or hang stopped the suite. This is not stored.

  [[nodiscard]] bool timed_out() const {
    return !failures.empty() && failures.back().outcome == Outcome::kTimedOut;
  }
};

// Returns the ids of the function, class, file and folders that hold a test, the innermost first.
Strings groups_holding(const std::string& test);

// Returns a text such as "240 passed, 3 failed".
std::string count_outcomes(const std::vector<TestResult>& tests);

}  // namespace torchrepro
