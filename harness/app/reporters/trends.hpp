// Renders the history of benchmarks, for the terminal and as JSON.
#pragma once

#include "compare/history.hpp"
#include "reporters/style.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Shows each series with the time of its step, and any other measure that has shifted.
std::string render_trends(const std::vector<Trend>& trends, Style style);

Json trends_to_json(const std::vector<Trend>& trends);

}  // namespace torchrepro
