// Tells whether files have changed, by their sizes and times.
#pragma once

#include "util/path.hpp"

namespace torchrepro {

// "" if there is no such file.
std::string stamp_of(const fs::path& file);

// Of the source code and settings under `folder`, without hidden folders, builds and environments.
std::string stamp_of_sources(const fs::path& folder);

}  // namespace torchrepro
