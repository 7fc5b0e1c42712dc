// Options of every command that runs targets. Each function throws UsageError for a wrong value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "envs/environment_manager.hpp"
#include "types/case.hpp"
#include "types/result.hpp"

namespace torchrepro::cli {

struct TargetOptions {
  Strings targets;
  Strings groups;
  std::optional<Strings> command;  // These are the words that follow `--`.
  Strings torch;
  Strings with;
  Strings requirement_files;
  Strings projects;
  Strings variables;
  std::optional<double> timeout;
  std::string index_url;
};

// Returns the targets with their dependencies. A plain target takes `ranks` as its rank counts.
std::vector<Case> cases_of(const TargetOptions& options, const std::vector<int>& ranks);

EnvironmentSettings environment_settings_of(const TargetOptions& options);

// Finds this machine's GPUs, for cells that get the variables in `environments`.
GpuSet local_gpus(const EnvironmentSettings& environments);

// Returns a command line with these options and the words of `own`, for people to read or repeat.
// Credentials are removed from URLs.
std::string command_line(const std::string& subcommand, const TargetOptions& options,
                         const Strings& own, const std::optional<std::string>& match = {});

// Returns the command line that bisects the one target of `options` between two of its results.
std::string bisect_command(TargetOptions options, const Result& good, const Result& bad,
                           bool with_ranks);

}  // namespace torchrepro::cli
