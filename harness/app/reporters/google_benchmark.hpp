// Samples in the JSON that Google Benchmark writes, and its compare.py reads.
#pragma once

#include "types/benchmark_run.hpp"
#include "util/json.hpp"

namespace torchrepro {

// A document for each side's label. A round is a repetition, since turns are not independent.
std::vector<std::pair<std::string, Json>> to_google_benchmark(
    const std::vector<BenchmarkRun>& benchmark_runs);

}  // namespace torchrepro
