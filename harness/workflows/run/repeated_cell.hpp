// Runs one cell of a plain target many times. Some runs are new processes, and the others are
// forked for as long as forks are seen to end as new processes do. docs/guide/running.md has the
// rules.
#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "run/run_settings.hpp"

namespace torchrepro {

// What the runs of a target have shown about its forks. All of its cells share this.
struct ForkFindings {
  std::atomic<bool> is_off = false;
  std::atomic<bool> is_announced = false;
  std::atomic<bool> runs_vary = false;   // Two runs of one cell have ended differently.
  std::atomic<bool> forks_vary = false;  // So have two forks of one interpreter.

  // If only new processes vary, the cause may be something that forks share.
  [[nodiscard]] bool allow_forks() const { return !is_off && (!runs_vary || forks_vary); }
};

class RepeatedCell {
 public:
  // The first `new_runs` are new processes. `most_runs` is how often `run` may be called.
  RepeatedCell(Executor& executor, Status& status, std::shared_ptr<ForkFindings> findings,
               int new_runs, int most_runs)
      : executor_(&executor),
        status_(&status),
        findings_(std::move(findings)),
        new_runs_(new_runs),
        most_runs_(most_runs) {}

  // Any thread may call this, always with the same cell.
  Result run(const Cell& cell, Attempt attempt, const RunSettings& settings);

  // Ends the warm interpreter, to free its memory. A later run may start another.
  void release_interpreter();

 private:
  using Warm = std::shared_ptr<const WarmInterpreter>;
  enum class Way { kNew, kNewWithWarmUp, kFirstFork, kFork, kAlreadyRun };

  Way choose_way(const Cell& cell);
  Result run_new(const Cell& cell, const Attempt& attempt, const RunSettings& settings);
  Result run_new_with_warm_up(const Cell& cell, Attempt attempt, const RunSettings& settings);
  std::optional<Result> run_fork(const Cell& cell, const Attempt& attempt,
                                 const RunSettings& settings);
  std::optional<Result> run_first_fork(const Cell& cell, Attempt attempt,
                                       const RunSettings& settings);
  bool is_as_in_a_new_process(const Result& result);
  void count(const Result& result);
  void stop_forking(const Cell& cell, const std::string& reason);

  Executor* executor_;
  Status* status_;
  std::shared_ptr<ForkFindings> findings_;
  int new_runs_;
  int most_runs_;

  std::mutex mutex_;  // This guards the members below.
  int runs_ = 0;
  Warm warm_;
  bool is_preparing_ = false;  // An interpreter is starting, or its first fork is running.
  bool is_unfit_ = false;      // This cell is too slow, or imports too little, for forks to pay.
  int forks_ = 0;              // This counts the forks of the present interpreter.
  std::set<std::string> new_endings_;
  std::set<std::string> forked_endings_;  // These too are the present interpreter's.
  std::set<std::string> unconfirmed_;     // Only forks have ended in these ways.
  std::optional<Result> already_run_;
};

}  // namespace torchrepro
