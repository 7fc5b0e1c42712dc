#pragma once

#include <vector>

#include "types/case.hpp"

namespace torchrepro {

// Returns the cases that `targets` name, each once. A target is the name of a case in `catalog`, a
// folder that holds cases, or a plain file. If `groups` is given, only the cases in those groups
// are kept. Without targets it takes the catalogue, and then without groups the default group.
// Throws UsageError.
std::vector<Case> find_cases(const Strings& targets, const fs::path& catalog,
                             const Strings& groups = {});

// Returns `root` if it is a case. Otherwise it returns the cases below `root`, sorted.
std::vector<fs::path> case_folders_in(const fs::path& root);

// Returns whether `wanted` is one of `cases`, even if it was found by another path.
bool contains_case(const std::vector<Case>& cases, const Case& wanted);

}  // namespace torchrepro
