#pragma once

#include "reporters/style.hpp"
#include "types/benchmark_run.hpp"

namespace torchrepro {

// Returns a table of the run's benchmarks, or the reason why none was measured.
std::string render_benchmark_run(const BenchmarkRun& benchmark_run, Style style);

}  // namespace torchrepro
