// The commits of PyTorch between two builds.
#pragma once

#include <optional>
#include <string>

#include "envs/environment.hpp"
#include "util/activity.hpp"

namespace torchrepro {

constexpr const char* kPyTorchRepository = "https://github.com/pytorch/pytorch";

struct CommitRange {
  std::string older;  // a tag or a commit
  std::string newer;
  bool on_nightly_branch = false;  // and not on main: the diff is right, the list of commits is not

  [[nodiscard]] std::string link() const;
};

// None if a build does not say where it comes from. A nightly names a commit of the nightly
// branch, whose subject names the one on main; `repository`, unless it is "", is asked for that.
std::optional<CommitRange> commits_between(const EnvironmentFacts& older,
                                           const EnvironmentFacts& newer,
                                           const std::string& repository, Status& status);

}  // namespace torchrepro
