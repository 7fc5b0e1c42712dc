// The entries that JUnit XML gets for the single tests of a suite, beside those of its cells.
#pragma once

#include <vector>

#include "reporters/upgrade_report.hpp"

namespace torchrepro {

struct JunitTest {
  enum class State { kPassed, kFailed, kSkipped };

  std::string suite;
  std::string name;
  double seconds = 0;
  State state = State::kPassed;
  std::string type;
  std::string message;
  std::string detail;
};

// Returns an entry for each test of a cell, in a suite that has the name `suite`.
std::vector<JunitTest> junit_tests_of(const Result& result, const std::string& suite);

// Returns an entry for each test, cause and changed value. Only what makes `upgrade` red fails.
std::vector<JunitTest> junit_tests_of(const UpgradeReport& report);

}  // namespace torchrepro
