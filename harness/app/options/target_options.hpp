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
  Strings editables;
  std::string project;  // This is the folder that --project names.
  Strings extras;
  std::string python;
  Strings variables;
  std::optional<double> timeout;
  std::string index_url;
  std::optional<PythonProject> python_project;  // choose_python_project() sets this.
  bool ignores_project = false;  // --no-project has turned off a project that would apply.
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
// It follows `test`, unless that is "".
std::string bisect_command(TargetOptions options, const Result& good, const Result& bad,
                           bool with_ranks, const std::string& test);

// Returns the command line that compares the calls of that target between the same two results.
std::string diff_command(TargetOptions options, const Result& good, const Result& bad,
                         bool with_ranks, const std::string& test);

}  // namespace torchrepro::cli
