// Runs Slurm's commands. Jobs are found by name, because the name is unique and is known before the
// job's number. Each function throws Error.
#pragma once

#include <optional>

#include "slurm/states.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"

namespace torchrepro {

// The user sets these options on the command line.
struct SlurmOptions {
  std::string partition;
  std::string account;
  std::string time_limit;
  Strings more;                          // These are extra arguments for sbatch.
  std::optional<int> max_running_tasks;  // This limits each array's running tasks.
};

struct ArrayRequest {
  std::string name;
  size_t tasks = 0;
  int cores = 1;
  int gpus = 0;
  fs::path script;
  fs::path output;      // A task prints to this path, followed by its index and ".out".
  Variables variables;  // The job gets these as well as the caller's.
};

// Submits a job array, and returns the job's number. An interrupt does not stop it.
std::string submit_array(const ArrayRequest& request, const SlurmOptions& options);

// Asks squeue for the tasks' states. The controller remembers a task for some minutes after it
// ends.
TaskStates queued_states(const Strings& names);

// Asks sacct for the tasks' states, by job number. The result is empty on a cluster without
// accounting.
TaskStates accounted_states(const Strings& jobs);

// Cancels the arrays, even after an interrupt.
void cancel_arrays(const Strings& names);

int most_gpus_on_a_node(const SlurmOptions& options);

}  // namespace torchrepro
