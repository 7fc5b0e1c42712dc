// The subcommands. Each returns the exit status, or throws UsageError or Error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "util/text.hpp"

namespace torchrepro::cli {

struct RunOptions {
  Strings targets;
  Strings torch;
  Strings ranks;
  Strings variants;
  Strings variables;
  std::optional<double> timeout;
  int jobs = 1;
  bool require_checks = false;
  std::string json;
  std::string junit;
};
int run(const RunOptions& options);

struct ListOptions {
  Strings targets;
  std::string json;
};
int list(const ListOptions& options);

struct ShowOptions {
  std::string target;
  std::string variant;
  std::string torch;
  int ranks = 0;
  int64_t cell = 0;
  size_t lines = 60;
};
int show(const ShowOptions& options);

int env_list();
int env_install(const Strings& torch);
int env_remove(const Strings& names);
int env_prune(double days);

// Writes a document to the file that the user named, or to standard output for "-".
void deliver(const std::string& destination, const std::string& document);

}  // namespace torchrepro::cli
