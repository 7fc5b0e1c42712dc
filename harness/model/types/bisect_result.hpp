// What a bisection concluded. Every output of `bisect` reads this record.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/commit_range.hpp"
#include "types/comparison.hpp"
#include "types/explanation.hpp"
#include "types/probe_counts.hpp"
#include "types/proof.hpp"
#include "types/result.hpp"

namespace torchrepro {

constexpr int kExitNoBoundary = 4;

struct Probe {
  std::string stage;  // This is "end", "minor", "patch", "nightly" or "confirm".
  ProbeCounts tally;
  Result result;  // This is the result of a run that shows the answer.
  std::string reason;
  std::vector<int64_t> cells;
  bool resumed = false;
};

struct Difference {
  std::string name;
  std::string good;  // A side that lacks the component has "".
  std::string bad;
};

struct Flakiness {
  int failures = 0;  // The counts are those of the bad end.
  int runs = 0;
  double confidence = 0;
};

// Compares the first bad version with the last good one.
struct CostIncrease {
  std::string benchmark;
  std::string text;
  std::optional<Reading> reading;
};

struct BoundaryReport {
  Probe last_good;
  Probe first_bad;
  Strings untried;        // These lie between the two. Unusable versions are among the probes.
  bool is_exact = false;  // Nothing was released between the two.
  std::vector<Difference> differences;
  std::string confirmed;   // This says how the boundary was checked on one source or one Python.
  std::string confounded;  // This says why torch's version may not be what makes the difference.
  std::optional<CostIncrease> cost;
  std::optional<Flakiness> flakiness;
  std::optional<CommitRange> commits;
  Explanation explanation;
  ProofOutcome cause;
};

struct BisectResult {
  std::string target;
  std::string device;
  int ranks = 1;
  bool seeks_fix = false;
  bool is_value = false;  // The search is for a changed value, not for a failure.
  bool is_cost = false;   // The search is for a rise in time, memory or another measure.
  std::string signature;
  std::string test;           // The search followed this one test of a suite.
  std::string pattern;        // This is a `--match` pattern for the signature, if there is one.
  std::vector<Probe> probes;  // The probes are in the order in which they were made.
  std::vector<Probe> confirmations;
  std::optional<BoundaryReport> boundary;
  std::string problem;  // This says why no boundary was found.
  bool is_error = false;
  bool sweep_may_help = false;
  Strings notes;

  [[nodiscard]] int exit_status() const {
    if (is_error) return kExitError;
    return boundary ? 0 : kExitNoBoundary;
  }
};

}  // namespace torchrepro
