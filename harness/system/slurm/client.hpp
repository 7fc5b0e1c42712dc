// Slurm's commands. Jobs are found by name, which no other job has and which is known before the
// job's number is. Each function throws Error.
#pragma once

#include <optional>

#include "slurm/states.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace torchrepro {

// What the user passes through.
struct SlurmOptions {
  std::string partition;
  std::string account;
  std::string time_limit;
  Strings more;                     // of sbatch's
  std::optional<int> most_at_once;  // of each array's tasks
};

struct ArrayRequest {
  std::string name;
  size_t tasks = 0;
  int cores = 1;
  int gpus = 0;
  fs::path script;
  fs::path output;  // a task's is this, its index and ".out"
};

// Returns the job's number. An interrupt does not cut it short.
std::string submit_array(const ArrayRequest& request, const SlurmOptions& options);

// Of the tasks that the controller remembers, which it does for some minutes after they end.
TaskStates queued_states(const Strings& names);

// From the accounting, by the jobs' numbers. Empty on a cluster that has none.
TaskStates accounted_states(const Strings& jobs);

// It works after an interrupt.
void cancel_arrays(const Strings& names);

int most_gpus_on_a_node(const SlurmOptions& options);

}  // namespace torchrepro
