// Which CUDA builds of torch a machine can run. It starts no process.
#pragma once

#include "types/environment.hpp"
#include "types/gpus.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

// 12.8 for "cu128", or for a text that holds "+cu128".
std::optional<Version> cuda_in(const std::string& build);

// Whether a build for this version of CUDA runs on the driver and on every GPU.
bool suits(const Version& cuda, const GpuSet& gpus);

// Of `builds` such as "cu128": the newest that suits and is no newer than the driver, or else the
// oldest that suits.
std::optional<std::string> best_build(const Strings& builds, const GpuSet& gpus);

// "a driver for CUDA 12.4 and NVIDIA A100".
std::string describe_driver(const GpuSet& gpus);

// Why an installed torch cannot run on them; "" if it can.
std::string why_unfit(const Environment& environment, const GpuSet& gpus);

// The same columns, for the cells on GPUs.
std::vector<ResolvedTorch> for_gpus(std::vector<ResolvedTorch> choices);

constexpr const char* kNoCudaFromConda =
    "CUDA builds are installed with pip; for conda-forge's, give the path of its prefix";

}  // namespace torchrepro
