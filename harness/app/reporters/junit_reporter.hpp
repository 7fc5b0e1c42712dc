#pragma once

#include <string>
#include <vector>

#include "types/reporter.hpp"
#include "types/result.hpp"

namespace torchrepro {

// A suite for each case and a test for each cell. JUnit has no expected failure, so a
// reproduced one is a pass.
std::string render_junit(const std::vector<Result>& results, const fs::path& results_folder);

class JunitReporter : public Reporter {
 public:
  explicit JunitReporter(std::string destination) : destination_(std::move(destination)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  std::string destination_;
};

}  // namespace torchrepro
