// What a C++ cell on GPUs needs beyond the flags of one on the CPU.
#pragma once

#include "execute/cpp_flags.hpp"

namespace torchrepro {

// `libraries` is the folder of the real libtorch_cpu.so. Throws Error if this is no CUDA build.
void add_cuda(const Environment& environment, const fs::path& libraries, CppFlags& flags);

}  // namespace torchrepro
