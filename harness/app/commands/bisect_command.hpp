// The options and the action of `bisect`, with which `reduce` also reports on its result.
#pragma once

#include "commands/commands.hpp"
#include "options/proof_options.hpp"
#include "options/sampling_options.hpp"
#include "options/target_options.hpp"
#include "util/json.hpp"

namespace torchrepro::cli {

struct BisectOptions {
  TargetOptions target;
  std::string good;
  std::string bad;
  int ranks = 0;
  int gpus = 0;
  std::string variant;
  std::string test;
  std::string value = "auto";
  std::optional<double> rtol;
  std::optional<double> atol;
  int repeat = 0;
  std::optional<double> confidence;
  bool good_fails = false;
  bool nightlies = false;
  ProofOptions proof;
  bool no_confirm = false;
  bool no_prefetch = false;
  bool fresh = false;
  bool restart = false;
  std::string report;
  std::string measure = "auto";
  SamplingOptions sampling;

  std::optional<std::string> match;
  std::string json;
  std::function<void(Case&)> adjust;  // If this is set, it changes the target before it runs.
  Json more_json = Json::object();    // These fields are added to the JSON report.
};

// Adds --ranks and --gpus.
void add_rank_options(CLI::App& command, BisectOptions& options);

// Returns the exit status.
int run_bisect(const Project& project, BisectOptions options);

}  // namespace torchrepro::cli
