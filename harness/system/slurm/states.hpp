// Reads what Slurm's commands print, and says what a task's state calls for. It starts no process.
#pragma once

#include <map>
#include <string>

namespace torchrepro {

struct TaskState {
  std::string name;    // such as "RUNNING"; "" if Slurm no longer knows the task
  std::string reason;  // why it is pending
  std::string job;     // of its array
};

// By the array's name and the task's index.
using TaskStates = std::map<std::pair<std::string, size_t>, TaskState>;

// Lines of NAME|JOB_INDEX|STATE|REASON, from squeue or sacct. An index may be a list of ranges.
TaskStates read_states(const std::string& listing);

// In `sinfo -o %G`.
int most_gpus_in(const std::string& listing);

bool has_ended(const TaskState& state);

// Of a task that has ended without all its results: whether the cluster is to blame.
bool deserves_a_retry(const TaskState& state, bool had_started);

// "was cancelled".
std::string describe_ending(const TaskState& state, bool had_started);

}  // namespace torchrepro
