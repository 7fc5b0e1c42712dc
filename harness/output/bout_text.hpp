#pragma once

#include "bench/bout.hpp"
#include "output/style.hpp"

namespace torchrepro {

// A table of its benchmarks, or why it has none.
std::string render_bout(const Bout& bout, Style style);

}  // namespace torchrepro
