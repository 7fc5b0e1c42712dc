// Runs planned cells on this machine, as many at once as there are cores for.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "judge/observation.hpp"
#include "plan/planner.hpp"

namespace torchrepro {

struct ExecutorSettings {
  int cores = 1;
  std::optional<double> timeout;  // in place of each case's own
  Variables passed_on;
  fs::path logs;                     // each cell makes a folder in it
  bool keeps_output = false;         // each rank's standard output, apart from its log
  bool plain_cells_overlap = false;  // though they share the caller's folder
};

struct Execution {
  Observation observation;
  std::vector<fs::path> logs;
  std::string plain_command;
};

// Calls `finished` once for each cell, with its index, and never from two threads at once. A cell
// that does not run gets an empty Execution. A fault of the harness, or an interrupt, becomes the
// error in that cell's observation.
void execute(const std::vector<Cell>& cells, const ExecutorSettings& settings, Status& status,
             const std::function<void(size_t, const Execution&)>& finished);

}  // namespace torchrepro
