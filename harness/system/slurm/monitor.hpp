// Submits cells to Slurm, and follows the tasks until every cell has a result.
#pragma once

#include <functional>
#include <set>

#include "slurm/client.hpp"
#include "slurm/submission.hpp"
#include "store/partial_run.hpp"
#include "types/matrix.hpp"
#include "util/status.hpp"

namespace torchrepro {

class SlurmMonitor {
 public:
  struct Settings {
    const Grid* grid = nullptr;
    Submission* submission = nullptr;
    SlurmOptions options;
    Strings arguments;  // Each task repeats `run` with these arguments, for its own cells.
    Status* status = nullptr;
    std::function<void(PortableResult)> on_result;
    std::function<void(size_t cell_index, const std::string& why)> on_loss;
  };

  // `wanted` are the cells that need a result. Those already in the submission are not submitted
  // again.
  SlurmMonitor(Settings settings, std::set<size_t> wanted);

  // Waits for every result. Throws Error after an interrupt, or if Slurm stops answering. The tasks
  // then keep running.
  void follow();

  // Cancels the tasks, and keeps what they have finished.
  void cancel();

 private:
  using TaskId = std::pair<size_t, size_t>;  // This is the array's number and the task's index.

  void submit(const std::set<size_t>& cell_indexes, int attempt);
  void submit_as_array(const std::vector<CellIndexes>& bundles, int attempt);
  void watch(size_t array);
  std::optional<TaskStates> states();
  void poll_tasks();
  bool collect(TaskId task);
  [[nodiscard]] CellIndexes missing_cells_of(TaskId task) const;
  bool finish_task(TaskId task, const TaskState& state);
  void mark_lost(const CellIndexes& cell_indexes, const std::string& why);

  Settings settings_;
  std::set<size_t> wanted_;
  std::map<size_t, size_t> array_of_;  // This is the newest array that holds each cell.
  std::set<TaskId> unfinished_;
  std::map<TaskId, double> ended_at_;
  std::map<int, std::set<size_t>> to_retry_;  // The key is the number of the next attempt.
  std::optional<double> silent_since_;
  std::set<std::string> noted_reasons_;
};

}  // namespace torchrepro
