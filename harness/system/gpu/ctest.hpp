// GPUs as CTest's resources: the file that lists them, and the ones that a test is then given.
#pragma once

#include "types/gpus.hpp"
#include "util/json.hpp"
#include "util/variables.hpp"

namespace torchrepro {

// One slot each, or CTest could put two ranks on one GPU.
Json ctest_resources(const GpuSet& gpus);

// All of `visible` if CTest allotted none. Throws Error for an allotment that cannot be kept to.
GpuSet allotted_by_ctest(GpuSet visible, const Variables& variables);

}  // namespace torchrepro
