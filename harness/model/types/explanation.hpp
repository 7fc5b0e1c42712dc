// What changed in torch across a boundary.
#pragma once

#include <string>
#include <vector>

#include "util/text.hpp"

namespace torchrepro {

// A hunk of a diff, which always goes from the older version to the newer.
struct Hunk {
  std::string file;  // This is the newer version's path, such as "torch/optim/lr_scheduler.py".
  int line = 0;
  std::string function;
  std::string moved_from;
  std::string why;  // This says why the hunk is suspected.
  Strings lines;    // Each line starts with ' ', '-' or '+'.
  double score = 0;
};

struct Explanation {
  std::vector<Hunk> hunks;  // The likeliest cause comes first.
  Strings remarks;
  bool stands_out = false;  // The first hunk, or a name that has gone, is a strong suspect.
};

}  // namespace torchrepro
