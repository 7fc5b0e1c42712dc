// The options that the commands which run targets share. Each function throws UsageError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/sampler.hpp"
#include "envs/environment_manager.hpp"
#include "types/case.hpp"
#include "util/status.hpp"

namespace torchrepro::cli {

struct TargetOptions {
  Strings targets;
  Strings groups;
  std::optional<Strings> command;  // what follows --
  Strings torch;
  Strings with;
  Strings requirement_files;
  Strings projects;
  Strings variables;
  std::optional<std::string> match;
  std::optional<double> timeout;
  std::string index_url;
  std::string json;
};

struct SamplingOptions {
  Strings only;
  std::optional<double> budget;
  std::optional<double> round_seconds;
  std::optional<double> tolerance;  // in per cent
};

Sampling sampling_of(const SamplingOptions& options);

// Each of `lists` is comma-separated.
Strings items_of(const Strings& lists, const char* flag);
std::vector<int> counts_of(const Strings& lists, const char* flag);

double within(const char* flag, double value, double least, double most);
void check_timeout(std::optional<double> seconds);

// With their dependencies. A plain target takes `ranks` as its own.
std::vector<Case> cases_of(const TargetOptions& options, const std::vector<int>& ranks);

void note_what_is_left_out(const std::vector<Case>& cases, Status& status);
std::optional<Pattern> match_of(const TargetOptions& options);
std::string nightly_index(const std::string& index_url);
EnvironmentSettings supply_of(const TargetOptions& options);

// Of this machine, for cells that get `supply`'s variables.
GpuSet gpus_for(const EnvironmentSettings& supply);

// The value of --cuda; none for "".
std::optional<Version> driver_of(const std::string& cuda);

// A call with these options and `own`, to show or to publish: addresses lose their credentials.
std::string command_line(const std::string& subcommand, const TargetOptions& options,
                         const Strings& own);

}  // namespace torchrepro::cli
