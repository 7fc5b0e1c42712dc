// Finds the GPUs of this machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/gpus.hpp"

namespace torchrepro {

// `listing` is what gpu-list printed while CUDA_VISIBLE_DEVICES was `visible`.
GpuSet read_gpus(const std::string& listing, const std::optional<std::string>& visible);

// Asks the driver. Under CTest with a resource file, only those that the test was given.
GpuSet find_gpus();

}  // namespace torchrepro
