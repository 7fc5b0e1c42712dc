// What `run` prints at the end.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reporters/style.hpp"

namespace torchrepro {

// A table for each device, with a row for each variant and a column for each environment, then a
// legend. `results` is in the planner's order, with `columns` environments.
std::string render_matrix(const std::vector<Result>& results, size_t columns, Style style);

// Why cells were skipped or are red, and the totals. `ids` are the store's; 0 if not stored.
std::string render_summary(const std::vector<Result>& results, const std::vector<int64_t>& ids,
                           Style style);

}  // namespace torchrepro
