// The short name of std::filesystem. Reading and writing files is in host/files.hpp.
#pragma once

#include <filesystem>

namespace torchrepro {

namespace fs = std::filesystem;

}  // namespace torchrepro
