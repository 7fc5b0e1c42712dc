// Produces a run's matrix on this machine, on Slurm, or from shards. Each function sends all of the
// run's events to `reporter`, and returns the run that it passed to `run_finished`.
#pragma once

#include "run/run_request.hpp"
#include "slurm/client.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

// A check sees the versions before anything is installed, and may throw.
using ColumnCheck = std::function<void(const std::vector<ResolvedTorch>&)>;

FinishedRun run_locally(const RunRequest& request, Reporter& reporter,
                        const ColumnCheck& check = {});

// Submits the cells to Slurm, and waits for them. Each task repeats the command line `arguments`.
FinishedRun run_on_slurm(const RunRequest& request, const SlurmOptions& options,
                         const Strings& arguments, Reporter& reporter);

// Stores the results of several shards as one run.
FinishedRun merge_runs(const Strings& shard_files, Reporter& reporter);

}  // namespace torchrepro
