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
  int cores = 1;  // A task that mostly waits has 0, and starts at once.
  int gpus = 0;
  double bytes = 0;    // This is the memory that the task needs.
  double seconds = 0;  // This is how long the task is expected to take.
  std::function<void()> work;
};

// A task that others wait for has this as its `seconds`, so that it starts first.
constexpr double kUrgent = std::numeric_limits<double>::infinity();

// Always starts the longest task that fits. A task that needs more than the machine has runs alone.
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

  // The caller of these two must hold the mutex.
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
  std::map<std::pair<int, int>, Queue, std::greater<>> waiting_;  // The key is (cores, GPUs).
  std::list<std::jthread> running_;
  std::list<std::jthread> finished_;
  std::exception_ptr first_thrown_;
};

}  // namespace torchrepro
