#include "util/scheduler.hpp"

#include <algorithm>

namespace torchrepro {

void Scheduler::add(Task task) {
  const std::scoped_lock lock(mutex_);
  task.cores = std::min(task.cores, cores_);
  task.gpus = std::min(task.gpus, gpus_);
  if (task.fills_idle_time) {
    fillers_.push_back(std::move(task));
  } else {
    Queue& queue = waiting_[{task.cores, task.gpus}];
    const double seconds = task.seconds;
    queue.emplace(seconds, std::move(task));
  }
  changed_.notify_all();
}

bool Scheduler::has_memory_for(const Task& task) const {
  return (cores_in_use_ == 0 && !is_idle_time_filled_) || bytes_in_use_ + task.bytes <= bytes_;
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
    if (cores > 0 && !has_memory_for(head)) continue;
    if (best == nullptr || head.seconds > best->begin()->first) best = &queue;
  }
  return best;
}

std::optional<Task> Scheduler::take_filler() {
  if (fillers_.empty() || !has_memory_for(fillers_.front())) return std::nullopt;
  Task& task = fillers_.front();
  if (cores_ > 1 && !is_idle_time_filled_) {
    task.cores = 0;
  } else {
    // A task that takes the whole machine leaves the most time idle, so it goes first.
    const bool gives_way = cores_ > 1 && std::ranges::any_of(waiting_, [this](const auto& entry) {
                             return entry.first.first == cores_ && !entry.second.empty();
                           });
    if (gives_way || cores_in_use_ + task.cores > cores_) return std::nullopt;
    task.fills_idle_time = false;
  }
  std::optional<Task> taken = std::move(task);
  fillers_.pop_front();
  return taken;
}

// The shortest task is taken, because ranks wait for each other mostly while they start and end.
std::optional<Task> Scheduler::take_wide_filler() {
  const auto wide = waiting_.find({cores_, 0});
  if (cores_ == 1 || is_idle_time_filled_ || wide == waiting_.end() || wide->second.empty())
    return std::nullopt;
  const auto shortest = std::prev(wide->second.end());
  if (!shortest->second.may_share_cores || !has_memory_for(shortest->second)) return std::nullopt;
  Task task = std::move(wide->second.extract(shortest).mapped());
  task.cores = 0;
  task.fills_idle_time = true;
  return task;
}

std::optional<Task> Scheduler::take_next() {
  if (first_thrown_) return std::nullopt;
  if (std::optional<Task> filler = take_filler()) return filler;
  Queue* queue = next_queue();
  if (queue == nullptr) return take_wide_filler();
  return std::move(queue->extract(queue->begin()).mapped());
}

void Scheduler::start(Task task) {
  const bool fills_idle_time = task.fills_idle_time;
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
    if (task.fills_idle_time) is_idle_time_filled_ = false;
    if (!first_thrown_) first_thrown_ = thrown;
    finished_.splice(finished_.end(), running_, own);
    changed_.notify_all();
  });
  running_.splice(running_.end(), added);
  cores_in_use_ += cores;
  gpus_in_use_ += gpus;
  bytes_in_use_ += bytes;
  if (fills_idle_time) is_idle_time_filled_ = true;
}

void Scheduler::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    finished_.clear();
    try {
      while (std::optional<Task> task = take_next()) start(std::move(*task));
    } catch (const std::system_error&) {  // Threads ran out. Running tasks are still awaited.
      first_thrown_ = std::current_exception();
    }
    if (running_.empty()) break;
    changed_.wait(lock);
  }
  if (first_thrown_) std::rethrow_exception(first_thrown_);
}

}  // namespace torchrepro
