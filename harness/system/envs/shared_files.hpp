// Lets environments share the disk space of large files that they have in common, such as the CUDA
// libraries that each pip install of torch brings.
#pragma once

#include <vector>

#include "util/path.hpp"

namespace torchrepro {

// Replaces each large file in `site` by a hard link to an identical one at the same place in one of
// `others`. A file that cannot be linked stays as it is.
void share_identical_files(const fs::path& site, const std::vector<fs::path>& others);

}  // namespace torchrepro
