// A range of PyTorch's commits.
#pragma once

#include <string>

namespace torchrepro {

constexpr const char* kPyTorchRepository = "https://github.com/pytorch/pytorch";

struct CommitRange {
  std::string older;  // a tag or a commit
  std::string newer;
  bool on_nightly_branch = false;  // and not on main: the diff is right, the list of commits is not

  [[nodiscard]] std::string link() const;
};

}  // namespace torchrepro
