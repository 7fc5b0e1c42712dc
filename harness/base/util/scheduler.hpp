// Runs tasks on threads, as many at once as there are cores, memory and GPUs for.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <limits>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

namespace torchrepro {

struct Task {
  int cores = 1;  // A task that mostly waits has 0, and starts at once.
  int gpus = 0;
  double bytes = 0;    // This is the memory that the task needs.
  double seconds = 0;  // This is how long the task is expected to take.
  // Whether the task may run beside tasks that hold every core, and use the time that they leave
  // idle.
  bool fills_idle_time = false;
  // A task that takes every core may then fill idle time too, once no other such task is left.
  bool may_share_cores = false;
  std::function<void()> work;
};

// A task that others wait for has this as its `seconds`, so that it starts first.
constexpr double kUrgent = std::numeric_limits<double>::infinity();

// Always starts the longest task that fits. A task that needs more than the machine has runs alone.
// On more than one core, one task that fills idle time runs without holding a core.
class Scheduler {
 public:
  explicit Scheduler(int cores, double bytes = std::numeric_limits<double>::infinity(),
                     int gpus = 0)
      : cores_(cores), bytes_(bytes), gpus_(gpus) {}

  // This may be called from any thread, including from a task.
  void add(Task task);

  // Runs until no task is left. If a task throws, no more start, and the exception is rethrown.
  void run();

 private:
  using Queue = std::multimap<double, Task, std::greater<>>;

  // The caller of these must hold the mutex.
  [[nodiscard]] bool has_memory_for(const Task& task) const;
  Queue* next_queue();
  std::optional<Task> take_filler();
  std::optional<Task> take_wide_filler();
  std::optional<Task> take_next();
  void start(Task task);

  int cores_;
  double bytes_;
  int gpus_;
  int cores_in_use_ = 0;
  int gpus_in_use_ = 0;
  double bytes_in_use_ = 0;
  bool is_idle_time_filled_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::pair<int, int>, Queue, std::greater<>> waiting_;  // The key is (cores, GPUs).
  std::list<Task> fillers_;  // These are the waiting tasks that fill idle time.
  std::list<std::jthread> running_;
  std::list<std::jthread> finished_;
  std::exception_ptr first_thrown_;
};

}  // namespace torchrepro
