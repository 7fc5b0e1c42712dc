// Runs cells by forking them from a warm interpreter. A cell that cannot be forked, or whose forked
// run is red, runs in new processes.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "run/run_settings.hpp"

namespace torchrepro {

// Runs and judges a cell, with no retry. The result's log paths are relative to the results folder.
Result run_once(Executor& executor, const Cell& cell, const Attempt& attempt,
                const RunSettings& settings);

// Runs the cells that share one warm interpreter, which it owns and restarts if it is lost.
class ForkingRunner {
 public:
  ForkingRunner(Executor& executor, const RunSettings& settings, Status& status)
      : executor_(&executor), settings_(&settings), status_(&status) {}

  // Returns the interpreter, starting it if needed, or null if it cannot be started.
  // Throws PreloadFailure.
  std::shared_ptr<const WarmInterpreter> warm_up(const Cell& cell);

  // Any thread may call this.
  Result run(const Cell& cell);

 private:
  void discard_interpreter(const WarmInterpreter* dead);
  void note_not_forked(const Cell& cell, const std::string& reason);

  Executor* executor_;
  const RunSettings* settings_;
  Status* status_;
  std::mutex mutex_;
  std::shared_ptr<const WarmInterpreter> warm_;
  int starts_left_ = 3;
  std::string preload_failure_;
  std::set<std::string> noted_;
};

}  // namespace torchrepro
