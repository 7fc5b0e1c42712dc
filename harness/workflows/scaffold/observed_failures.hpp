// Turns a variant's results on several versions into the `fails` entries that expect them.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

struct Observed {
  Strings lines;  // These are TOML, with a comment that lists the versions that ran.
  Strings notes;  // There is a note for each cell that the lines do not cover.
};

// `results` must all be of one variant, and may be in any order.
Observed observed_in(const std::vector<Result>& results);

}  // namespace torchrepro
