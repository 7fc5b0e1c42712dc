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
  struct Setting {
    const Grid* grid = nullptr;
    Submission* submission = nullptr;
    SlurmOptions options;
    Strings arguments;  // of the `run` that each task repeats for its own cells
    Status* status = nullptr;
    std::function<void(PortableResult)> on_result;
    std::function<void(size_t place, const std::string& why)> on_loss;
  };

  // `wanted` are the cells that need a result. Those of the submission's arrays are on their way.
  SlurmMonitor(Setting setting, std::set<size_t> wanted);

  // Throws Error after an interrupt, or if Slurm stays silent. The tasks then go on.
  void follow();

  // Cancels the tasks, and keeps what they have finished.
  void cancel();

 private:
  using TaskId = std::pair<size_t, size_t>;  // array and index

  void submit(const std::set<size_t>& places, int attempt);
  void submit_as_array(const std::vector<CellIndexes>& bundles, int attempt);
  void watch(size_t array);
  std::optional<TaskStates> states();
  void look();
  bool collect(TaskId task);
  [[nodiscard]] CellIndexes owed_by(TaskId task) const;
  bool settle(TaskId task, const TaskState& state);
  void lose(const CellIndexes& places, const std::string& why);

  Setting own_;
  std::set<size_t> wanted_;
  std::map<size_t, size_t> array_of_;  // the newest that has each cell
  std::set<TaskId> open_;
  std::map<TaskId, double> ended_at_;
  std::map<int, std::set<size_t>> to_retry_;  // by the coming attempt
  std::optional<double> silent_since_;
  std::set<std::string> noted_reasons_;
};

}  // namespace torchrepro
