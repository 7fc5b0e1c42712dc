// What the options of `run` come to, whichever way its cells are then executed.
#pragma once

#include "commands/commands.hpp"
#include "plan/grid.hpp"
#include "run/runner.hpp"
#include "search/git_bisect.hpp"
#include "util/json.hpp"

namespace torchrepro::cli {

// Throws UsageError before it has changed or installed anything.
class RunSetup {
 public:
  explicit RunSetup(const RunOptions& options);

  // With these in place of the options' targets.
  RunSetup(const RunOptions& options, std::vector<Case> chosen);

  RunSetup(const RunSetup&) = delete;  // its selections point at its GPUs
  RunSetup& operator=(const RunSetup&) = delete;
  ~RunSetup() = default;

  // It asks no index if no cell could run anyway.
  std::vector<ResolvedTorch> columns(EnvironmentManager& manager) const;

  std::vector<Case> cases;
  std::vector<TorchRequest> requests;
  GpuSet gpus;
  std::vector<Selection> selections;  // one for each device
  EnvironmentSettings supply;
  RunSettings settings;

 private:
  bool needs_versions_ = true;
};

struct Matrix {
  std::vector<Result> results;
  std::vector<int64_t> ids;
  size_t columns = 0;
  Strings problems;    // that make the run an error, beside its cells
  Json shard;          // null for a whole matrix
  CellIndexes places;  // of a shard's results

  void add(Finished finished) {
    results.push_back(std::move(finished.result));
    ids.push_back(finished.id);
  }
};

struct LocalRun {
  Matrix matrix;
  std::optional<GitAnswer> git_answer;
};

// `vet` sees the versions before anything is installed, and may throw.
LocalRun run_here(const RunOptions& options, const RunSetup& setup,
                  const std::function<void(const std::vector<ResolvedTorch>&)>& vet = {});

Matrix run_on_slurm(const RunOptions& options, const RunSetup& setup);

// One task of a Slurm array. Returns the exit status.
int run_task(const RunOptions& options);

}  // namespace torchrepro::cli
