#include "host/find_program.hpp"

#include <unistd.h>

#include "util/text.hpp"

namespace torchrepro {

std::optional<fs::path> find_program(const std::string& name, const std::string& folders) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Strings{""} : split(folders, ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

}  // namespace torchrepro
