// Turns cells into tasks for the scheduler: a build or a warm-up, and then the runs that need it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "run/repeated_cell.hpp"
#include "run/run_settings.hpp"
#include "util/scheduler.hpp"

namespace torchrepro {

struct Job {
  Cell cell;           // It must be a cell that runs, and not a skipped one.
  double seconds = 0;  // The scheduler takes this and `bytes` as estimates.
  double bytes = 0;
  std::function<void(Result)> finished;   // This is called once, from any thread.
  std::shared_ptr<RepeatedCell> repeats;  // If this is set, the job is one more run of it.
};

class Dispatcher {
 public:
  Dispatcher(Executor& executor, const RunSettings& settings, Status& status);

  // Any thread may call this. The jobs of one call may share a build or a warm interpreter, so they
  // must all be for the same device.
  void add(std::vector<Job> jobs);

  Scheduler& scheduler() { return scheduler_; }

 private:
  using Group = std::vector<Job>;

  [[nodiscard]] bool may_fork(const Cell& cell) const;
  [[nodiscard]] Task task_for(const Job& job, std::function<void()> work) const;
  void build_for(const Group& group);
  void add_fresh(const Job& job, const std::shared_ptr<const CppBuild>& build);
  std::shared_ptr<RepeatedCell> repeats_of(const Job& job);
  void start_warm_ups();
  void warm_up_for(const std::shared_ptr<Group>& group);

  Executor* executor_;
  const RunSettings* settings_;
  Status* status_;
  Scheduler scheduler_;
  std::mutex mutex_;
  // These groups wait for a warm interpreter. The one with the most estimated seconds is first.
  std::multimap<double, std::shared_ptr<Group>, std::greater<>> waiting_;
  std::map<std::string, std::shared_ptr<ForkFindings>> findings_;  // The key is a target's name.
  int warm_slots_;  // Warm interpreters are limited, because even idle ones hold their memory.
};

}  // namespace torchrepro
