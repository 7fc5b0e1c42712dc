// The commits of PyTorch between two builds.
#pragma once

#include <optional>
#include <string>

#include "types/commit_range.hpp"
#include "types/environment.hpp"
#include "util/status.hpp"

namespace torchrepro {

// None if a build does not say where it comes from. A nightly names a commit of the nightly
// branch, whose subject names the one on main; `repository`, unless it is "", is asked for that.
std::optional<CommitRange> commits_between(const EnvironmentFacts& older,
                                           const EnvironmentFacts& newer,
                                           const std::string& repository, Status& status);

}  // namespace torchrepro
