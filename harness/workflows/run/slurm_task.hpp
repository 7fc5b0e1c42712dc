// The part of `run --executor slurm` that runs on a node: one task of an array.
#pragma once

#include "run/run_request.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

// Runs the cells that `array_file` gives to this task, and writes their results beside that file.
// `make_request` is called after an empty results file has marked the task as started.
void run_slurm_task(const fs::path& array_file, const std::function<RunRequest()>& make_request,
                    Reporters& reporters);

}  // namespace torchrepro
