// An executor starts every process that a cell needs. Tests replace it with a fake.
#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "execute/cpp_build.hpp"
#include "execute/kernels.hpp"
#include "execute/warm_interpreter.hpp"
#include "types/observation.hpp"

namespace torchrepro {

struct ExecutorSettings {
  std::optional<double> timeout;  // This overrides each case's timeout.
  Variables passed_on;
  fs::path logs;              // Each cell makes its own folder in this one.
  bool keeps_output = false;  // Each rank's standard output is also kept apart from its log.
};

struct Attempt {
  const CppBuild* build = nullptr;        // Only a C++ cell has a build.
  const WarmInterpreter* warm = nullptr;  // Without one, each rank is a new process.
  std::string name;  // The name separates these logs from those of the cell's other attempts.
  double extra_seconds = 0;               // These are added to the timeout.
  const KernelFolder* kernels = nullptr;  // If this is null, any free folder is used.
  Variables variables;                    // Each rank gets these as well.
  std::function<double()> time_used;  // If set, this replaces elapsed time in the timeout check.
  std::stop_token cut_short;          // This ends the run, which is then judged on its work so far.
  std::vector<Gpu> gpus;              // If this is empty, any free GPUs are used.
};

struct Execution {
  Observation observation;
  std::vector<fs::path> logs;
  std::string repro_command;
  Strings hosts;          // On several nodes, this has the name of each rank's host.
  bool was_lost = false;  // The error is that a supervisor or the warm interpreter was killed.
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

 protected:
  // Fills in `execution` as far as it gets. Throws Error.
  virtual void run_ranks(const Cell& cell, const Attempt& attempt, const ExecutorSettings& settings,
                         Execution& execution);
};

}  // namespace torchrepro
