// Benchmarks as JSON: what `bench --json` writes, and what the store keeps. docs/results.md has the
// fields.
#pragma once

#include "types/benchmark_run.hpp"
#include "types/comparison.hpp"
#include "util/json.hpp"

namespace torchrepro {

void add_reading(const Reading& reading, Json& json);

// The bout's comparison of that number, with all its samples.
Json benchmark_to_json(const BenchmarkRun& benchmark_run, size_t number);

// The whole document.
Json benchmark_runs_to_json(const std::vector<BenchmarkRun>& benchmark_runs);

}  // namespace torchrepro
