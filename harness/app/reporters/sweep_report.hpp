// Renders how a script or command fails across versions, for the terminal and as JSON.
#pragma once

#include <functional>

#include "impact/sweep.hpp"
#include "reporters/style.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns the command that bisects between two results. An empty function means no hints.
using BisectHint = std::function<std::string(const Result& good, const Result& bad)>;

std::string render_sweeps(const std::vector<Sweep>& sweeps, const std::vector<Result>& results,
                          const BisectHint& hint, Style style);

Json sweeps_to_json(const std::vector<Sweep>& sweeps, const std::vector<Result>& results);

}  // namespace torchrepro
