// Runs gpu-check, the harness's only CUDA program.
#pragma once

#include "types/diagnosis.hpp"
#include "types/gpus.hpp"

namespace torchrepro {

// Waits for `count` free GPUs, and checks an all-reduce over them. The diagnosis is a warning if
// gpu-check cannot run on this machine.
Diagnosis check_all_reduce(const GpuSet& gpus, int count);

}  // namespace torchrepro
