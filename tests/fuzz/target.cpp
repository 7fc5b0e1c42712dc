// The entry point for libFuzzer, which ci/fuzz builds and runs.

#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "fuzz/properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string violated = torchrepro::properties::of_anything({data, data + size});
  if (violated.empty()) return 0;
  std::fprintf(stderr, "%s\n", violated.c_str());
  std::abort();
}
