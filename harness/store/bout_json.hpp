// Benchmarks as JSON: what `bench --json` writes, and what the store keeps. docs/results.md has the
// fields.
#pragma once

#include "bench/bout.hpp"
#include "util/json.hpp"

namespace torchrepro {

void add_reading(const Reading& reading, Json& json);

// The bout's comparison of that number, with all its samples.
Json benchmark_to_json(const Bout& bout, size_t number);

// The whole document.
Json bouts_to_json(const std::vector<Bout>& bouts);

}  // namespace torchrepro
