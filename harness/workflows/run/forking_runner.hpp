// Takes a cell to a result that can be trusted: forked where that is sound, and in new processes
// where it is not, or where the verdict is red.
#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "run/run_settings.hpp"

namespace torchrepro {

// With no second try. Its logs are relative to the results folder.
Result run_once(Executor& executor, const Cell& cell, const Attempt& attempt,
                const RunSettings& settings);

// The cells that share one warm interpreter. It lives as long as this does.
class ForkingRunner {
 public:
  ForkingRunner(Executor& executor, const RunSettings& settings, Status& status)
      : executor_(&executor), settings_(&settings), status_(&status) {}

  // Starts the interpreter unless it runs, or cannot be had. Throws PreloadFailure.
  std::shared_ptr<const WarmInterpreter> warm_up(const Cell& cell);

  // From any thread.
  Result run(const Cell& cell);

 private:
  void give_up_on(const WarmInterpreter* dead);
  void refuse(const Cell& cell, const std::string& reason);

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
