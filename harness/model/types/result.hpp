// What is concluded about a cell. The store and every output read this record.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/cell_key.hpp"
#include "types/environment.hpp"
#include "types/failure.hpp"
#include "types/observation.hpp"
#include "types/test_result.hpp"
#include "types/tolerance.hpp"

namespace torchrepro {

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

// What a result depends on, for `--reuse`.
struct Inputs {
  std::string fingerprint;  // This is "" if the result may not be reused.
  Strings files;            // The cell read these from outside the case, fixtures and environment.
};

// The GPUs that a CUDA cell ran on.
struct GpuFacts {
  Strings devices;  // These are the entries of its CUDA_VISIBLE_DEVICES.
  std::string model;
  std::string driver;  // This is the CUDA version that the driver supports.
};

struct Judgement {
  std::optional<Outcome> outcome;  // A skipped cell and an error have no outcome.
  Verdict verdict = Verdict::kError;
  std::string reason;
  Strings expected;
  SameAcross same_across;
  std::optional<Failure> failure;
  bool torch_does_not_import = false;  // The user's own build is broken. This is not stored.
};

// What the target reported through the fixtures.
struct Reported {
  int checks = 0;
  std::vector<Record> records;
  Strings benchmarks;
  Strings skipped_tests;
  std::vector<TestResult> tests;
  std::vector<Warning> warnings;
  Strings caveats;         // These say what the cell may have left untried.
  bool unwatched = false;  // A command started no Python that reported. This is not stored.
};

struct Usage {
  double seconds = 0;
  double cpu_seconds = 0;
  double peak_bytes = 0;
};

struct RunCounts {
  int runs = 0;
  int failed_runs = 0;
  int reproduced_runs = 0;  // Only a flaky cell sets this, and it is not stored.
  int forked_runs = 0;      // This many of a repeated cell's runs were forked.
};

// Where and how a cell ran, and what is needed to look at it or to repeat it.
struct Provenance {
  GpuFacts gpus;
  std::string job;  // This names the Slurm task and its node.
  Strings hosts;    // On several nodes, this has the name of each rank's host.
  bool forked = false;
  bool confirmed = false;  // A forked run was red, and a new process agreed with it.
  bool cached = false;
  bool pruned = false;  // `prune` has dropped its logs, tracebacks and command.
  Inputs inputs;
  Strings logs;         // These paths are relative to the results folder.
  std::string command;  // This shell line repeats the cell without the harness.
};

struct Result {
  int64_t id = 0;  // This is the cell's number in the store, or 0 if it is not stored.
  CellKey key;
  EnvironmentFacts environment;
  Judgement judgement;
  Reported reported;
  Usage usage;
  RunCounts counts;
  Provenance provenance;

  [[nodiscard]] bool is_green() const { return torchrepro::is_green(judgement.verdict); }
};

constexpr int kExitRed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitError = 3;
constexpr int kExitAllSkipped = 77;

int exit_status(const std::vector<Result>& results);

}  // namespace torchrepro
