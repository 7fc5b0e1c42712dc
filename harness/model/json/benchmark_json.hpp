// The JSON form of benchmarks, for `bench --json` and the store. See docs/reference/results.md.
#pragma once

#include "types/benchmark_run.hpp"
#include "types/comparison.hpp"
#include "util/json.hpp"

namespace torchrepro {

void add_reading(const Reading& reading, Json& json);

// Returns the run's comparison at index `number`, with all its samples.
Json benchmark_to_json(const BenchmarkRun& run, size_t number);

// Returns the whole document that `bench --json` writes.
Json benchmark_runs_to_json(const std::vector<BenchmarkRun>& runs);

}  // namespace torchrepro
