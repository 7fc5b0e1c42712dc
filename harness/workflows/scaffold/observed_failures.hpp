// Turns a variant's results on several versions into the `fails` entries that expect them.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

struct Observed {
  Strings lines;  // TOML, with a comment that lists the versions that ran
  Strings notes;  // one for each cell that the lines do not cover
};

// `results` are one variant's, in any order.
Observed observed_in(const std::vector<Result>& results);

}  // namespace torchrepro
