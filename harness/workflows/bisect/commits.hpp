// Finds the range of PyTorch's commits between two builds.
#pragma once

#include <optional>
#include <string>

#include "types/commit_range.hpp"
#include "types/environment.hpp"
#include "util/status.hpp"

namespace torchrepro {

// Returns nothing if a build's revision is unknown. A nightly names a commit of the nightly branch,
// whose subject names the commit on main. That is fetched from `repository`, unless it is "".
std::optional<CommitRange> commits_between(const EnvironmentFacts& older,
                                           const EnvironmentFacts& newer,
                                           const std::string& repository, Status& status);

}  // namespace torchrepro
