// `run --task`: one task of a Slurm array, on its node.

#include <fmt/format.h>

#include <cstdlib>

#include "catalog/sources.hpp"
#include "commands/run_setup.hpp"
#include "gpu/all_reduce.hpp"
#include "host/locations.hpp"
#include "reporters/progress.hpp"
#include "slurm/submission.hpp"
#include "store/partial_run.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro::cli {
namespace {

// Rewritten as cells end, so that a task that is stopped loses only the cell in hand.
class PartFile {
 public:
  explicit PartFile(fs::path file) : file_(std::move(file)) { save(); }

  void add(size_t place, Result result) {
    // Slurm signals every process of the task, and a rank may die before the harness has heard.
    const double settled = monotonic_seconds() + (is_green(result.verdict) ? 0 : 1);
    while (monotonic_seconds() < settled) pause_briefly();
    throw_if_interrupted();
    result.job = fmt::format("{}_{} on {}", variable("SLURM_ARRAY_JOB_ID"),
                             variable("SLURM_ARRAY_TASK_ID"), variable("SLURMD_NODENAME"));
    pieces_.push_back(make_portable(place, result, results_folder()));
    save();
  }

 private:
  void save() const { write_file(file_, dump_line(part_to_json(pieces_, ""))); }

  fs::path file_;
  std::vector<PortableResult> pieces_;
};

size_t number_in(const std::string& text) {
  static const Pattern number(R"(^\d{1,6}$)");
  if (!number.found_in(text)) throw UsageError("--task is for the scripts of --executor slurm");
  return std::stoul(text);
}

// Slurm has promised the GPUs, so whatever is wrong with them is the node's fault.
void require_healthy_gpus(const GpuSet& gpus, int needed) {
  const std::string node = "the node " + variable("SLURMD_NODENAME");
  if (const std::string shortage = gpus.shortage(needed); !shortage.empty())
    throw Error(fmt::format("on {}, the task {}", node, shortage));
  if (!gpus.required) return;
  if (const Diagnosis check = check_all_reduce(gpus, needed); check.health == Health::kError)
    throw Error(fmt::format("{} fails its all-reduce: {}", node, check.finding));
}

}  // namespace

int run_task(const RunOptions& options) {
  const size_t array = number_in(fs::path(options.task).stem());
  const size_t index = number_in(variable("SLURM_ARRAY_TASK_ID"));
  const Submission submission(fs::path(options.task).parent_path());
  const CellIndexes& places = submission.arrays().at(array).tasks.at(index);
  // The store and the logs stay on the node: SQLite is not safe on a network file system.
  const TempFolder results;
  setenv("TORCHREPRO_RESULTS", results.path().c_str(), 1);
  PartFile part(submission.part_file(array, index));

  RunSetup setup(options);
  Grid grid(setup.cases, submission.columns(), setup.selections);
  if (grid.identity(sources_of) != submission.identity())
    throw Error("the cases have changed since the job was submitted");
  const Cell& first = grid.cells.at(places.front());
  if (first.gpus != nullptr) require_healthy_gpus(setup.gpus, first.ranks);
  setup.settings.cores = first.ranks;

  Progress progress;
  EnvironmentManager manager(Cache(cache_folder()), progress, setup.supply);
  Runner runner(manager, progress, setup.settings);
  std::vector<Cell> cells;
  for (const size_t place : places) cells.push_back(grid.cells.at(place));
  progress.expect_cells(cells.size());
  runner.run(cells, grid.choices, grid.environments, [&](size_t cell, const Result& result) {
    part.add(places[cell], result);
    progress.finished(result);
  });
  return 0;
}

}  // namespace torchrepro::cli
