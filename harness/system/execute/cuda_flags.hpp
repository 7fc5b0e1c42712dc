// Adds the compiler and linker flags that a C++ cell needs on GPUs.
#pragma once

#include "execute/cpp_flags.hpp"

namespace torchrepro {

// `libraries` is the folder of the real libtorch_cpu.so. Throws Error unless torch is a CUDA build.
void add_cuda(const Environment& environment, const fs::path& libraries, CppFlags& flags);

}  // namespace torchrepro
