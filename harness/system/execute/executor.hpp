// An executor starts every process that a cell needs. Tests replace it with a fake.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "execute/cpp_build.hpp"
#include "execute/kernels.hpp"
#include "execute/warm_interpreter.hpp"
#include "types/observation.hpp"

namespace torchrepro {

struct ExecutorSettings {
  std::optional<double> timeout;  // in place of each case's own
  Variables passed_on;
  fs::path logs;              // each cell makes a folder in it
  bool keeps_output = false;  // each rank's standard output, apart from its log
};

struct Attempt {
  const CppBuild* build = nullptr;        // of a C++ cell
  const WarmInterpreter* warm = nullptr;  // without one, each rank is a new process
  std::string name;                       // sets its logs apart from the cell's others
  double extra_seconds = 0;               // beyond the timeout
  const KernelFolder* kernels = nullptr;  // in place of any free one
  Variables variables;                    // more for each rank
  std::function<double()> time_used;      // of the timeout, if that is not the time since the start
  std::vector<Gpu> gpus;                  // in place of any free ones
};

struct Execution {
  Observation observation;
  std::vector<fs::path> logs;
  std::string repro_command;
  bool was_lost = false;  // the error is that a keeper or the warm interpreter was killed
};

// Any thread may call these functions.
class Executor {
 public:
  virtual ~Executor() = default;

  // Builds a C++ cell. Throws Error unless the build succeeds or the case itself is at fault.
  virtual CppBuild build(const Cell& cell, Status& status, Optimised optimised) = 0;

  // Starts an interpreter that the cell can be forked from. Throws PreloadFailure or Error.
  virtual std::shared_ptr<const WarmInterpreter> warm_up(const Cell& cell,
                                                         const Variables& passed_on) = 0;

  // Runs the cell once. A fault of the harness, or an interrupt, becomes the observation's error.
  virtual Execution execute(const Cell& cell, const Attempt& attempt,
                            const ExecutorSettings& settings) = 0;
};

// Runs cells as processes on this machine.
class LocalExecutor : public Executor {
 public:
  CppBuild build(const Cell& cell, Status& status, Optimised optimised) override;
  std::shared_ptr<const WarmInterpreter> warm_up(const Cell& cell,
                                                 const Variables& passed_on) override;
  Execution execute(const Cell& cell, const Attempt& attempt,
                    const ExecutorSettings& settings) override;
};

}  // namespace torchrepro
