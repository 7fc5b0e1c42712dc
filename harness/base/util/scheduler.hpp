// Runs tasks on threads, as many at once as there are cores, memory and GPUs for.
#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <limits>
#include <list>
#include <map>
#include <mutex>
#include <thread>

namespace torchrepro {

struct Task {
  int cores = 1;  // 0 for one that mostly waits, and starts at once
  int gpus = 0;
  double bytes = 0;    // of memory
  double seconds = 0;  // how long it is expected to take
  std::function<void()> work;
};

// As a task's `seconds`: others wait for it, so it goes first.
constexpr double kUrgent = std::numeric_limits<double>::infinity();

// Always starts the longest task that fits. One that needs more than there is runs alone.
class Scheduler {
 public:
  explicit Scheduler(int cores, double bytes = std::numeric_limits<double>::infinity(),
                     int gpus = 0)
      : cores_(cores), bytes_(bytes), gpus_(gpus) {}

  // From any thread, and from a task.
  void add(Task task);

  // Until no task is left. After one throws no more start, and it is rethrown.
  void run();

 private:
  using Queue = std::multimap<double, Task, std::greater<>>;

  // With the mutex held.
  Queue* next_queue();
  void start(Task task);

  int cores_;
  double bytes_;
  int gpus_;
  int cores_in_use_ = 0;
  int gpus_in_use_ = 0;
  double bytes_in_use_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::pair<int, int>, Queue, std::greater<>> waiting_;  // by cores and GPUs
  std::list<std::jthread> running_;
  std::list<std::jthread> finished_;
  std::exception_ptr first_thrown_;
};

}  // namespace torchrepro
