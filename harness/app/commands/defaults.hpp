// Fills in what a call leaves out, from the project's torchrepro.toml. Each throws UsageError.
#pragma once

#include "catalog/project.hpp"
#include "commands/commands.hpp"

namespace torchrepro::cli {

void fill_in(const Project& project, RunOptions& options);
void fill_in(const Project& project, UpgradeOptions& options);
void fill_in(const Project& project, BisectOptions& options);
void fill_in(const Project& project, BenchOptions& options);
void fill_in(const Project& project, MatchOptions& options);
void fill_in(const Project& project, NewOptions& options);
void fill_in(const Project& project, ListOptions& options);

// For a run that names none.
Strings default_torch(const Project& project);

}  // namespace torchrepro::cli
