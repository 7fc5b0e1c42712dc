// Writes a run's results as JUnit XML.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "reporters/junit_tests.hpp"
#include "types/reporter.hpp"
#include "types/result.hpp"

namespace torchrepro {

// Each case is a suite and each cell is a test. JUnit has no expected failures, so a reproduced
// failure counts as a pass. `tests` follow, in suites of their own.
std::string render_junit(const std::vector<Result>& results, const fs::path& results_folder,
                         const std::vector<JunitTest>& tests = {});

class JunitReporter : public Reporter {
 public:
  using Tests = std::function<std::vector<JunitTest>(const Matrix&)>;

  // By default, each test of each script and command has an entry for each of its cells.
  explicit JunitReporter(std::string destination, Tests tests = {})
      : destination_(std::move(destination)), tests_(std::move(tests)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  std::string destination_;
  Tests tests_;
};

}  // namespace torchrepro
