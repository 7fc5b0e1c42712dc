// Results as JSON: what `--json` writes, and what the store keeps. docs/results.md has the fields.
#pragma once

#include <string>
#include <vector>

#include "types/result.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Of every document that `--json` writes.
constexpr int kSchema = 1;

Json to_json(const EnvironmentFacts& facts);
Json to_json(const Failure& failure);

std::string result_to_json(const Result& result);

// Throws Error.
Result result_from_json(const std::string& text);

// The whole document. The cells' logs are relative to `results_folder`.
Json run_to_json(const std::vector<Result>& results, const fs::path& results_folder);

}  // namespace torchrepro
