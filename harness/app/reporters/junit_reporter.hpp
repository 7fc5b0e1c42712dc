// Writes a run's results as JUnit XML.
#pragma once

#include <string>
#include <vector>

#include "types/reporter.hpp"
#include "types/result.hpp"

namespace torchrepro {

// Each case is a suite and each cell is a test. JUnit has no expected failures, so a reproduced
// failure counts as a pass.
std::string render_junit(const std::vector<Result>& results, const fs::path& results_folder);

class JunitReporter : public Reporter {
 public:
  explicit JunitReporter(std::string destination) : destination_(std::move(destination)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  std::string destination_;
};

}  // namespace torchrepro
