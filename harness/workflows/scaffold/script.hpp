// What it takes to make a case's program of a plain file.
#pragma once

#include <set>
#include <string>

#include "util/path.hpp"

namespace torchrepro {

// The Python script, with the first argument taken as VARIANT before any of its own code runs.
std::string with_variant(const std::string& script);

// The modules and headers in its folder that the file needs, directly or not, relative to that.
std::set<fs::path> neighbours_of(const fs::path& file);

}  // namespace torchrepro
