// Works out the flags that compile and link against an environment's LibTorch. torch's CMake
// package is not used, because in a CUDA build it needs the toolkit even for a CPU program.
#pragma once

#include <vector>

#include "types/environment.hpp"

namespace torchrepro {

struct CppFlags {
  // Both commands start with the compiler.
  Strings compile;
  Strings link;
  std::vector<fs::path> extra_sources;
  // This changes with the compiler and the libraries, even if the flags stay the same.
  std::string identity;
};

// Throws Error if there is no compiler, or the environment has nothing to build against.
CppFlags cpp_flags_for(const Environment& environment, const std::string& device);

}  // namespace torchrepro
