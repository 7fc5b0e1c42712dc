// Decides whether a command's targets run with the dependencies of the user's Python project.
#pragma once

#include "options/target_options.hpp"

namespace torchrepro::cli {

// Sets `options.python_project`. Without --project, the project is the one around the current
// folder, and applies only if `may_search` is set and no --with option is given. Throws UsageError.
void choose_python_project(TargetOptions& options, bool may_search);

// Whether the target runs with the project's dependencies.
bool runs_in_project(const Case& target, const PythonProject& project);

}  // namespace torchrepro::cli
