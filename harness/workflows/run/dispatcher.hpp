// Turns cells into tasks for the scheduler: a build or a warm-up, and then the runs that need it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "run/run_settings.hpp"
#include "util/scheduler.hpp"

namespace torchrepro {

struct Job {
  Cell cell;           // one that runs
  double seconds = 0;  // as expected
  double bytes = 0;
  std::function<void(Result)> finished;  // called once, from any thread
};

class Dispatcher {
 public:
  Dispatcher(Executor& executor, const RunSettings& settings, Status& status);

  // From any thread. Cells that come in one call share a build or a warm interpreter, so they must
  // be for one device.
  void add(std::vector<Job> jobs);

  Scheduler& scheduler() { return scheduler_; }

 private:
  using Group = std::vector<Job>;

  [[nodiscard]] bool may_fork(const Cell& cell) const;
  [[nodiscard]] Task task_for(const Job& job, std::function<void()> work) const;
  void build_for(const Group& group);
  void add_fresh(const Job& job, const std::shared_ptr<const CppBuild>& build);
  void start_warm_ups();
  void warm_up_for(const std::shared_ptr<Group>& group);

  Executor* executor_;
  const RunSettings* settings_;
  Status* status_;
  Scheduler scheduler_;
  std::mutex mutex_;
  std::multimap<double, std::shared_ptr<Group>, std::greater<>> waiting_;  // by their seconds
  int warm_slots_;  // for warm interpreters, which hold their memory while they wait
};

}  // namespace torchrepro
