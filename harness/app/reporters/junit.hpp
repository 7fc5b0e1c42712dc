#pragma once

#include <string>
#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// A suite for each case and a test for each cell. JUnit has no expected failure, so a
// reproduced one is a pass.
std::string render_junit(const std::vector<Result>& results, const fs::path& results_folder);

}  // namespace torchrepro
