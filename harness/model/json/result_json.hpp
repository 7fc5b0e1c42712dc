// The JSON form of results, for `--json` and the store. See docs/reference/results.md.
#pragma once

#include <string>
#include <vector>

#include "types/result.hpp"
#include "util/json.hpp"

namespace torchrepro {

// This is the schema version of every document that `--json` writes.
constexpr int kSchema = 1;

Json to_json(const EnvironmentFacts& facts);
Json to_json(const Failure& failure);

std::string result_to_json(const Result& result);

// Throws Error if `text` is not a valid result.
Result result_from_json(const std::string& text);

// Returns the whole document of a run. The cells' logs are relative to `results_folder`.
Json run_to_json(const std::vector<Result>& results, const fs::path& results_folder);

}  // namespace torchrepro
