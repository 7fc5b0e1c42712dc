// How to compile and link against an environment's own LibTorch. Its CMake package is no help:
// a CUDA build's refuses to configure without the toolkit, even for a program on the CPU.
#pragma once

#include <vector>

#include "types/environment.hpp"

namespace torchrepro {

struct CppFlags {
  // Each starts with the compiler.
  Strings compile;
  Strings link;
  std::vector<fs::path> extra_sources;
  std::string identity;  // changes with the compiler and the libraries, which flags do not show
};

// Throws Error if there is no compiler, or the environment has nothing to build against.
CppFlags cpp_flags_for(const Environment& environment, const std::string& device);

}  // namespace torchrepro
