// The subcommands. Each returns the exit status, or throws UsageError or Error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/project.hpp"
#include "commands/target_options.hpp"
#include "slurm/client.hpp"

namespace torchrepro::cli {

struct RunOptions : TargetOptions {
  Strings arguments;  // the whole call, from "run" on
  Strings ranks;
  Strings gpus;
  bool require_gpus = false;
  Strings variants;
  std::optional<int> jobs;
  bool fresh = false;
  bool reuse = false;
  int repeat = 1;
  bool require_checks = false;
  bool git_bisect = false;
  bool find_fix = false;
  bool is_a_trial = false;  // of a manifest that is still to be filled in
  std::string junit;
  std::optional<std::string> shard;
  std::string executor = "local";
  SlurmOptions slurm;
  std::string cuda;
  std::string task;  // in a Slurm task, its array's file
};
int run(const RunOptions& options);

struct UpgradeOptions : RunOptions {
  std::string from;
  std::string to;
  Strings script_ranks;
  bool no_catalogue = false;
};
int upgrade(const UpgradeOptions& options);

struct MatchOptions {
  Strings logs;
  Strings cases;
  std::string json;
};
int match(const MatchOptions& options);

struct NewOptions {
  std::string folder;
  bool cpp = false;
  std::optional<std::string> script;
  Strings ranks;
  Strings with;
  std::optional<double> timeout;
  Strings torch;
  std::string index_url;
  bool fill = false;
};
int create(const NewOptions& options);

struct MergeOptions {
  Strings files;
  std::string json;
  std::string junit;
};
int merge(const MergeOptions& options);

struct DoctorOptions {
  Strings gpus;
  bool cpu_only = false;
  std::string json;
};
int doctor(const DoctorOptions& options);

int resources(const std::string& destination);

struct BisectOptions : TargetOptions {
  std::string good;
  std::string bad;
  int ranks = 0;
  int gpus = 0;
  std::string variant;
  std::string value = "auto";
  std::optional<double> rtol;
  std::optional<double> atol;
  int repeat = 0;
  std::optional<double> confidence;
  bool nightlies = false;
  std::string repo;
  bool no_confirm = false;
  bool no_prefetch = false;
  bool restart = false;
  std::string report;
  std::string measure = "auto";
  SamplingOptions sampling;
  bool across_sources = false;
};
int bisect(const BisectOptions& options);

struct BenchOptions : TargetOptions {
  Strings compare;
  std::string variant;
  Strings ranks;
  Strings gpus;
  SamplingOptions sampling;
  size_t rounds = 0;
  bool across_sources = false;
  bool fresh = false;
  std::string export_folder;
};
int bench(const BenchOptions& options);

struct HistoryOptions {
  std::string target;
  Strings only;
  bool accept = false;
  std::string json;
};
int history(const HistoryOptions& options);

struct ReportOptions {
  std::string html;
  std::string markdown;
  bool last_run = false;
  Strings against;
  Strings bisections;
};
int report(const ReportOptions& options);

int schema(const std::string& name);

struct ListOptions {
  Project project;
  Strings targets;
  Strings groups;
  std::string json;
};
int list(const ListOptions& options);

struct ShowOptions {
  std::string target;
  std::string variant;
  std::string torch;
  int ranks = 0;
  int gpus = 0;
  int64_t cell = 0;
  size_t lines = 60;
};
int show(const ShowOptions& options);

int env_list();
int env_install(const Strings& torch, const std::string& index_url, const std::string& cuda);
int env_remove(const Strings& names);
int env_prune(double days);

// Writes a document to the file that the user named, or to standard output for "-".
void deliver(const std::string& destination, const std::string& document);

// Throws UsageError if `deliver` would fail or replace an input: now, and not after an hour of
// cells.
void require_writable(const std::string& destination);
void require_deliverable(const std::string& json, const std::string& junit);

// What is for people goes to standard output, unless a document has taken that.
void print_for_people(const std::string& text, bool output_is_taken);

}  // namespace torchrepro::cli
