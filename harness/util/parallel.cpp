#include "util/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

namespace torchrepro {
namespace {

class Queue {
 public:
  Queue(const std::vector<Job>& jobs, int cores) : cores_(cores), free_(cores) {
    for (const Job& job : jobs) waiting_.push_back(&job);
  }

  void work_until_empty() {
    while (const Job* job = take()) {
      std::exception_ptr thrown;
      try {
        job->work();
      } catch (...) {
        thrown = std::current_exception();
      }
      finish(*job, thrown);
    }
  }

  void rethrow() const {
    if (first_thrown_) std::rethrow_exception(first_thrown_);
  }

 private:
  [[nodiscard]] int cost(const Job& job) const { return std::min(job.cores, cores_); }

  const Job* take() {
    std::unique_lock lock(mutex_);
    while (!waiting_.empty()) {
      const auto fits = std::find_if(waiting_.begin(), waiting_.end(),
                                     [this](const Job* job) { return cost(*job) <= free_; });
      if (fits != waiting_.end()) {
        const Job* job = *fits;
        waiting_.erase(fits);
        free_ -= cost(*job);
        return job;
      }
      changed_.wait(lock);
    }
    return nullptr;
  }

  void finish(const Job& job, const std::exception_ptr& thrown) {
    const std::scoped_lock lock(mutex_);
    free_ += cost(job);
    if (thrown && !first_thrown_) {
      first_thrown_ = thrown;
      waiting_.clear();
    }
    changed_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<const Job*> waiting_;
  int cores_;
  int free_;
  std::exception_ptr first_thrown_;
};

}  // namespace

void run_jobs(const std::vector<Job>& jobs, int cores) {
  Queue queue(jobs, cores);
  {
    std::vector<std::jthread> workers;
    while (workers.size() < std::min<size_t>(cores, jobs.size())) {
      workers.emplace_back([&queue] { queue.work_until_empty(); });
    }
  }
  queue.rethrow();
}

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

}  // namespace torchrepro
