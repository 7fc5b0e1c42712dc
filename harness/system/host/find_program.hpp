#pragma once

#include <optional>
#include <string>

#include "util/path.hpp"
#include "util/variables.hpp"

namespace torchrepro {

// Searches the colon-separated `folders` for a program, unless `name` contains a slash.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::string& folders = variable("PATH"));

}  // namespace torchrepro
