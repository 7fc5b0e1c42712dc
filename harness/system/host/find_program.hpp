#pragma once

#include <optional>
#include <string>

#include "util/path.hpp"
#include "util/variables.hpp"

namespace torchrepro {

// Searches `folders` unless `name` holds a slash.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::string& folders = variable("PATH"));

}  // namespace torchrepro
