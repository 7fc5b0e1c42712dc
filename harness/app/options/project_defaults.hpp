// Fills in what a call leaves out from the project's torchrepro.toml.
#pragma once

#include <string>

#include "catalog/project.hpp"
#include "options/target_options.hpp"

namespace torchrepro::cli {

// Replaces the name of each of the project's cases by its folder, so it wins over the catalogue.
void resolve_case_names(const Project& project, Strings& targets);

// Resolves the names, or takes the project's cases if the call has no target. Returns the keys of
// the file that it used.
Strings fill_in_targets(const Project& project, TargetOptions& options);

// Says which keys took part in the call, since the file may be several folders up.
void announce_keys(const Project& project, const Strings& keys);

// Returns the versions for a call that names none.
Strings default_torch(const Project& project);

// Returns a folder's path from the current one, with a leading "./".
std::string relative_folder(const fs::path& folder);

}  // namespace torchrepro::cli
