#include <cerrno>
#include <cstdio>

#include "cli/commands.hpp"
#include "util/files.hpp"

namespace torchrepro::cli {

void deliver(const std::string& destination, const std::string& document) {
  if (destination != "-") {
    write_file(destination, document);
    return;
  }
  const bool written =
      std::fwrite(document.data(), 1, document.size(), stdout) == document.size() &&
      std::fflush(stdout) == 0;
  // A reader such as `head` that has seen enough is no failure.
  if (!written && errno != EPIPE) throw_errno("write to standard output");
}

}  // namespace torchrepro::cli
