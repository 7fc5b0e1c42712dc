#include "types/commit_range.hpp"

#include <fmt/format.h>

namespace torchrepro {

std::string CommitRange::link() const {
  return fmt::format("{}/compare/{}...{}", kPyTorchRepository, older, newer);
}

}  // namespace torchrepro
