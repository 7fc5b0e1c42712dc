// Fills in what the command line leaves out, from the project's torchrepro.toml.
#pragma once

#include <string>

#include "catalog/project.hpp"
#include "options/target_options.hpp"

namespace torchrepro::cli {

// Replaces the name of each of the project's cases by its folder, so it wins over the catalogue.
void resolve_case_names(const Project& project, Strings& targets);

// Chooses the Python project. Resolves the names, or takes the project's cases if no target was
// given. Returns the keys of torchrepro.toml that it used.
Strings fill_in_targets(const Project& project, TargetOptions& options);

// Prints which keys of torchrepro.toml were used, because that file may be several folders up.
void print_used_keys(const Project& project, const Strings& keys);

// Returns the torch versions to use when the command line names none.
Strings default_torch(const Project& project);

// Returns a folder's path from the current one, with a leading "./".
std::string relative_folder(const fs::path& folder);

}  // namespace torchrepro::cli
