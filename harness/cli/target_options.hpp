// The options that `run` and `bisect` share. Each function throws UsageError.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "catalog/case.hpp"
#include "util/activity.hpp"

namespace torchrepro::cli {

struct TargetOptions {
  Strings targets;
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

// With their dependencies. A plain target takes `ranks` as its own.
std::vector<Case> cases_of(const TargetOptions& options, const std::vector<int>& ranks);

void note_what_is_left_out(const std::vector<Case>& cases, Status& status);
std::optional<Pattern> match_of(const TargetOptions& options);
std::string nightly_index(const std::string& index_url);
Variables passed_on(const Strings& assignments);

// A call with these options and `own`, to show or to publish: addresses lose their credentials.
std::string command_line(const std::string& subcommand, const TargetOptions& options,
                         const Strings& own);

}  // namespace torchrepro::cli
