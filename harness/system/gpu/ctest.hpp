// Writes CTest's resource file for the GPUs, and reads which GPUs CTest gave to a test.
#pragma once

#include "types/gpus.hpp"
#include "util/json.hpp"
#include "util/variables.hpp"

namespace torchrepro {

// Each GPU gets one slot, because CTest could otherwise put two ranks on one GPU.
Json ctest_resources(const GpuSet& gpus);

// Returns the GPUs that CTest gave to this test, or all of `visible` if it gave none. Throws Error
// if CTest named a GPU twice, or named one that is not visible.
GpuSet allotted_by_ctest(GpuSet visible, const Variables& variables);

}  // namespace torchrepro
