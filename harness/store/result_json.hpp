// Results as JSON: what `--json` writes, and what the store keeps. docs/results.md has the fields.
#pragma once

#include <string>
#include <vector>

#include "judge/result.hpp"

namespace torchrepro {

std::string result_to_json(const Result& result);

// Throws Error.
Result result_from_json(const std::string& text);

// The whole document. The cells' logs are relative to `results_folder`.
std::string run_to_json(const std::vector<Result>& results, const fs::path& results_folder);

}  // namespace torchrepro
