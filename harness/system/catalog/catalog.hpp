#pragma once

#include <vector>

#include "types/case.hpp"

namespace torchrepro {

// The cases that `targets` name, each once. A target is the name of a case in `catalog`, a
// folder that holds a case or cases, or a plain file. With `groups`, only the cases of those are
// kept. No targets means the catalogue, and then no groups means the default one. Throws
// UsageError.
std::vector<Case> find_cases(const Strings& targets, const fs::path& catalog,
                             const Strings& groups = {});

// `root` if it is a case, or else the cases below it, in order.
std::vector<fs::path> case_folders_in(const fs::path& root);

// Whether one of `cases` is `wanted`, by whatever path it was found.
bool holds_case(const std::vector<Case>& cases, const Case& wanted);

}  // namespace torchrepro
