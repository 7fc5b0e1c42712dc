#pragma once

#include "reporters/style.hpp"
#include "types/benchmark_run.hpp"

namespace torchrepro {

// A table of its benchmarks, or why it has none.
std::string render_benchmark_run(const BenchmarkRun& benchmark_run, Style style);

}  // namespace torchrepro
