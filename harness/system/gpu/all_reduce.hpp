// Runs gpu-check, the harness's one CUDA program.
#pragma once

#include "types/diagnosis.hpp"
#include "types/gpus.hpp"

namespace torchrepro {

// Over `count` of them, once no cell has those. Doubtful if the program cannot run here.
Diagnosis check_all_reduce(const GpuSet& gpus, int count);

}  // namespace torchrepro
