// Turns what a sweep saw of a variant into the `fails` that would have expected it.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

struct Observed {
  Strings lines;  // of TOML, with comments on what was seen
  Strings notes;  // on cells that they cannot speak for
};

// `results` are one variant's, in any order.
Observed observed_in(const std::vector<Result>& results);

}  // namespace torchrepro
