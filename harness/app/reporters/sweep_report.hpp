// The failures and transitions of plain targets, for `run` to print and to write.
#pragma once

#include <functional>

#include "impact/sweep.hpp"
#include "reporters/style.hpp"
#include "util/json.hpp"

namespace torchrepro {

// The command that bisects between two results. It may be empty.
using BisectHint = std::function<std::string(const Result& good, const Result& bad)>;

std::string render_sweeps(const std::vector<Sweep>& sweeps, const std::vector<Result>& results,
                          const BisectHint& hint, Style style);

Json sweeps_to_json(const std::vector<Sweep>& sweeps, const std::vector<Result>& results);

}  // namespace torchrepro
