// Finds the GPUs of this machine.
#pragma once

#include <optional>
#include <string>

#include "types/gpus.hpp"

namespace torchrepro {

// `listing` is what gpu-list printed while CUDA_VISIBLE_DEVICES was `visible`.
GpuSet read_gpus(const std::string& listing, const std::optional<std::string>& visible);

// Asks the driver for the GPUs. Under CTest with a resource file, it returns only the test's share.
GpuSet find_gpus();

}  // namespace torchrepro
