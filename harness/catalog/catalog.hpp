#pragma once

#include <vector>

#include "catalog/case.hpp"

namespace torchrepro {

// The cases that `targets` name, each once. A target is the name of a case in `catalog`, a
// folder that holds a case or cases, or a plain file; no targets means the catalogue's cases that
// are in no group. Throws UsageError.
std::vector<Case> find_cases(const Strings& targets, const fs::path& catalog);

}  // namespace torchrepro
