// What changed in torch across a boundary.
#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace torchrepro {

// Always from the older version to the newer.
struct Hunk {
  std::string file;  // in the newer, as "torch/optim/lr_scheduler.py"
  int line = 0;
  std::string function;
  std::string moved_from;
  std::string why;  // it is suspected
  Strings lines;    // each behind ' ', '-' or '+'
  double score = 0;
};

struct Explanation {
  std::vector<Hunk> hunks;  // the likeliest first
  Strings remarks;
};

}  // namespace torchrepro
