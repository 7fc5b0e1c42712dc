// Exports samples in Google Benchmark's JSON format, which its compare.py reads.
#pragma once

#include "types/benchmark_run.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns each side's label and document. A repetition is a round, as turns are not independent.
std::vector<std::pair<std::string, Json>> to_google_benchmark(
    const std::vector<BenchmarkRun>& benchmark_runs);

}  // namespace torchrepro
