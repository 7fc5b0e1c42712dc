#include "run/slurm_task.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "catalog/target_text.hpp"
#include "gpu/all_reduce.hpp"
#include "run/runner.hpp"
#include "slurm/submission.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// Rewrites the task's results after each cell, so that a stopped task loses only its running cell.
class PartFile : public Reporter {
 public:
  explicit PartFile(fs::path file) : file_(std::move(file)) { save(); }

  void cell_finished(size_t cell_index, const Result& finished) override {
    Result result = finished;
    // Slurm signals every process of a task, and a rank may die before the harness gets the signal.
    // Wait a second after a red result, so that a cancelled task is not recorded as a crash.
    const double deadline = monotonic_seconds() + (result.is_green() ? 0 : 1);
    while (monotonic_seconds() < deadline) pause_briefly();
    throw_if_interrupted();
    result.provenance.job =
        fmt::format("{}_{} on {}", variable("SLURM_ARRAY_JOB_ID"), variable("SLURM_ARRAY_TASK_ID"),
                    variable("SLURMD_NODENAME"));
    portables_.push_back(make_portable(cell_index, result, results_folder()));
    save();
  }

 private:
  void save() const { write_file(file_, dump_line(part_to_json(portables_, ""))); }

  fs::path file_;
  std::vector<PortableResult> portables_;
};

size_t number_in(const std::string& text) {
  static const Pattern number(R"(^\d{1,6}$)");
  if (!number.found_in(text))
    throw UsageError("--task is only for the job scripts that --executor slurm writes");
  return std::stoul(text);
}

// Slurm has allocated the GPUs, so a missing or faulty one is an error of the node.
void require_healthy_gpus(const GpuSet& gpus, int needed) {
  const std::string node = "the node " + variable("SLURMD_NODENAME");
  if (const std::string shortage = gpus.shortage(needed); !shortage.empty())
    throw Error(fmt::format("on {}, the task {}", node, shortage));
  if (!gpus.required) return;
  if (const Diagnosis check = check_all_reduce(gpus, needed); check.health == Health::kError)
    throw Error(fmt::format("{} fails its all-reduce: {}", node, check.finding));
}

}  // namespace

void run_slurm_task(const fs::path& array_file, const std::function<RunRequest()>& make_request,
                    Reporters& reporters) {
  const size_t array = number_in(array_file.stem());
  const size_t index = number_in(variable("SLURM_ARRAY_TASK_ID"));
  const Submission submission(array_file.parent_path());
  const CellIndexes& cell_indexes = submission.arrays().at(array).tasks.at(index);
  // The store and the logs stay on the node, because SQLite is not safe on a network file system.
  const TempFolder results;
  setenv("TORCHREPRO_RESULTS", results.path().c_str(), 1);
  reporters.add(std::make_unique<PartFile>(submission.part_file(array, index)));

  RunRequest request = make_request();
  const Grid grid(request.cases, submission.columns(), request.selections);
  if (grid.identity(sources_of) != submission.identity())
    throw Error("the cases have changed since the job was submitted");
  const Cell& first = grid.cells.at(cell_indexes.front());
  if (first.gpus) require_healthy_gpus(*first.gpus, first.ranks);
  request.settings.cores = first.ranks;

  LocalRunner local(reporters, request.environments, request.settings);
  local.environments.pin_project_for(submission.columns());
  reporters.run_started(cell_indexes.size());
  local.runner.run(grid, cell_indexes, reporters);
}

}  // namespace torchrepro
