// Tells whether files have changed, by their sizes and times.
#pragma once

#include "util/path.hpp"

namespace torchrepro {

// Returns the file's path, size and time as text, or "" if there is no such file.
std::string stamp_of(const fs::path& file);

// Hashes the stamps of the source and settings files under `folder`. It skips hidden folders,
// builds and environments.
std::string stamp_of_sources(const fs::path& folder);

}  // namespace torchrepro
