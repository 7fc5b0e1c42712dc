#pragma once

#include <functional>
#include <vector>

namespace torchrepro {

struct Job {
  int cores = 1;
  std::function<void()> work;
};

// Runs the jobs on at most `cores` cores, always starting the first one that fits. A job that
// needs more than there are runs alone. After one throws no more start, and it is rethrown.
void run_jobs(const std::vector<Job>& jobs, int cores);

// The cores that this process may use.
int usable_cores();

}  // namespace torchrepro
