// Renders how a script or command fails across versions, for the terminal and as JSON.
#pragma once

#include <functional>

#include "impact/sweep.hpp"
#include "reporters/style.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns the command that bisects between two results, and follows the test unless that is "". An
// empty function means no hints.
using BisectHint =
    std::function<std::string(const Result& good, const Result& bad, const std::string& test)>;

std::string render_sweeps(const std::vector<Sweep>& sweeps, const std::vector<Result>& results,
                          const BisectHint& hint, Style style);

Json value_difference_to_json(const ValueDifference& difference);

Json sweeps_to_json(const std::vector<Sweep>& sweeps, const std::vector<Result>& results);

}  // namespace torchrepro
