// A range of PyTorch's commits.
#pragma once

#include <string>

namespace torchrepro {

constexpr const char* kPyTorchRepository = "https://github.com/pytorch/pytorch";

struct CommitRange {
  std::string older;  // Each end is a tag or a commit.
  std::string newer;
  bool on_nightly_branch = false;  // Off main, the diff is right but the list of commits is not.

  [[nodiscard]] std::string link() const;
};

}  // namespace torchrepro
