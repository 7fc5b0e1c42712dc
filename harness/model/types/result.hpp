// What is concluded about a cell: the one record that the store and every output read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/environment.hpp"
#include "types/observation.hpp"

namespace torchrepro {

enum class Outcome { kPassed, kFailed, kWrongResult, kCrashed, kTimedOut, kBuildFailed };

enum class Verdict {
  kPassed,
  kReproduced,
  kSkipped,
  kRegressed,
  kNotReproduced,
  kDifferentFailure,
  kFlaky,
  kError
};

std::string name_of(Outcome outcome);
std::string name_of(Verdict verdict);

// These throw Error for an unknown name.
Outcome outcome_named(const std::string& name);
Verdict verdict_named(const std::string& name);

bool is_green(Verdict verdict);

// Where a rank was when the harness stopped it.
struct Waiting {
  int rank = 0;
  std::vector<Frame> stack;
  std::vector<Frame> native_stack;
};

// How the root-cause rank ended.
struct Failure {
  std::string type;  // of the exception, if it was one
  std::string message;
  std::optional<int> rank;
  std::string signal;
  std::string last_output;  // of a crash; not stored, since the log is
  std::string check;
  Chain chain;
  std::vector<Frame> stack;  // after a timeout or a crash
  std::vector<Frame> native_stack;
  std::vector<Waiting> waiting;  // every rank that had to be stopped
  std::vector<Chain> others;     // the other tests that failed in the same process
  Strings other_tests;           // their ids, if pytest ran them
  std::string test;              // pytest's id of the one that `chain` is from

  // How the process ended, if the exception is only a subprocess's or the log's. It may have been
  // tolerated, so this tells failures apart as well.
  std::string ending;

  // One line.
  [[nodiscard]] std::string summary() const;
};

// What a result depends on, for `--reuse`.
struct Inputs {
  std::string fingerprint;  // "" if it may not be reused
  Strings files;            // that it read from outside the case, the fixtures and the environment
};

// Those that a CUDA cell ran on.
struct GpuFacts {
  Strings devices;  // its CUDA_VISIBLE_DEVICES
  std::string model;
  std::string driver;  // the CUDA version that it has
};

struct Result {
  std::string case_name;
  std::string variant;
  std::string torch;
  std::string device;
  int ranks = 1;
  std::string folder;  // of the case
  EnvironmentFacts environment;
  GpuFacts gpus;
  std::string job;                 // Slurm's, with its node
  std::optional<Outcome> outcome;  // none: skipped, or an error
  Verdict verdict = Verdict::kError;
  std::string reason;
  Strings expected;
  std::optional<Failure> failure;
  int checks = 0;
  std::vector<Record> records;
  Strings benchmarks;  // that it reached
  Strings skipped_tests;
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_bytes = 0;
  bool forked = false;
  bool confirmed = false;  // it is forked and red, and a new process agreed
  bool cached = false;
  int runs = 0;
  int failed_runs = 0;
  int reproduced_runs = 0;  // of a flaky cell; not stored
  Inputs inputs;
  bool unwatched = false;  // a command that started no Python of ours; not stored
  Strings logs;            // relative to the results folder
  std::string command;     // repeats the cell without the harness

  [[nodiscard]] bool is_plain() const { return variant.empty(); }

  // Only for a plain file.
  [[nodiscard]] fs::path plain_path() const { return folder / fs::path(case_name).filename(); }

  // "strict_zip broken, torch 2.14.1, cpu, 2 ranks".
  [[nodiscard]] std::string title() const;
};

constexpr int kExitRed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitError = 3;
constexpr int kExitAllSkipped = 77;

int exit_status(const std::vector<Result>& results);

}  // namespace torchrepro
