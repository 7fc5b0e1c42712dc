#include "util/scheduler.hpp"

#include <algorithm>

namespace torchrepro {

void Scheduler::add(Task task) {
  const std::scoped_lock lock(mutex_);
  task.cores = std::min(task.cores, cores_);
  task.gpus = std::min(task.gpus, gpus_);
  Queue& queue = waiting_[{task.cores, task.gpus}];
  const double seconds = task.seconds;
  queue.emplace(seconds, std::move(task));
  changed_.notify_all();
}

// Only the head of each queue is examined, so more tasks do not slow the choice down.
Scheduler::Queue* Scheduler::next_queue() {
  Queue* best = nullptr;
  double longest_waiting = 0;
  for (auto& [size, queue] : waiting_) {
    const auto [cores, gpus] = size;
    if (queue.empty() || gpus_in_use_ + gpus > gpus_) continue;
    const Task& head = queue.begin()->second;
    // Cores are reserved for a longer task, or tasks with fewer cores would delay it to the end. A
    // task that takes the whole machine costs the same at any time, so it reserves none.
    if (cores_in_use_ + cores > cores_) {
      if (cores < cores_) longest_waiting = std::max(longest_waiting, head.seconds);
      continue;
    }
    if (cores > 0 && head.seconds < longest_waiting) continue;
    if (cores > 0 && cores_in_use_ > 0 && bytes_in_use_ + head.bytes > bytes_) continue;
    if (best == nullptr || head.seconds > best->begin()->first) best = &queue;
  }
  return best;
}

void Scheduler::start(Task task) {
  const int cores = task.cores;
  const int gpus = task.gpus;
  const double bytes = task.bytes;
  std::list<std::jthread> added(1);
  added.front() = std::jthread([this, own = added.begin(), task = std::move(task)]() mutable {
    std::exception_ptr thrown;
    try {
      task.work();
    } catch (...) {
      thrown = std::current_exception();
    }
    task.work = nullptr;  // This releases the task's captures before its cores.
    const std::scoped_lock lock(mutex_);
    cores_in_use_ -= task.cores;
    gpus_in_use_ -= task.gpus;
    bytes_in_use_ -= task.bytes;
    if (!first_thrown_) first_thrown_ = thrown;
    finished_.splice(finished_.end(), running_, own);
    changed_.notify_all();
  });
  running_.splice(running_.end(), added);
  cores_in_use_ += cores;
  gpus_in_use_ += gpus;
  bytes_in_use_ += bytes;
}

void Scheduler::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    finished_.clear();
    try {
      while (Queue* queue = first_thrown_ ? nullptr : next_queue()) {
        start(std::move(queue->extract(queue->begin()).mapped()));
      }
    } catch (const std::system_error&) {  // Threads ran out. Running tasks are still awaited.
      first_thrown_ = std::current_exception();
    }
    if (running_.empty()) break;
    changed_.wait(lock);
  }
  if (first_thrown_) std::rethrow_exception(first_thrown_);
}

}  // namespace torchrepro
