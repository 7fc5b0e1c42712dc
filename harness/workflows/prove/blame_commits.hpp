// Finds, in a clone of PyTorch, the commits that made the changes which a proof reverts.
#pragma once

#include "proof/change_index.hpp"
#include "types/commit_range.hpp"

namespace torchrepro {

// Returns the commits of the range that touch the changed lines, newest first. Throws Error if the
// clone lacks an end of the range.
std::vector<Commit> commits_behind(const Changes& changes, ChangeIndex& index, bool bad_is_older,
                                   const CommitRange& range, const fs::path& clone);

}  // namespace torchrepro
