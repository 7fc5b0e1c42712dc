// What a bisection concluded: the one record that its outputs read.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/commit_range.hpp"
#include "types/comparison.hpp"
#include "types/explanation.hpp"
#include "types/probe_counts.hpp"
#include "types/result.hpp"

namespace torchrepro {

constexpr int kExitNoBoundary = 4;

struct Probe {
  std::string stage;  // "end", "minor", "patch", "nightly" or "confirm"
  ProbeCounts tally;
  Result result;  // of a run that shows the answer
  std::string reason;
  std::vector<int64_t> cells;
  bool resumed = false;
};

struct Difference {
  std::string name;
  std::string good;  // "" if that side has none
  std::string bad;
};

struct Flakiness {
  int failures = 0;  // at the bad end
  int runs = 0;
  double confidence = 0;
};

// The first bad version against the last good one.
struct CostIncrease {
  std::string benchmark;
  std::string text;
  std::optional<Reading> reading;
};

struct BoundaryReport {
  Probe last_good;
  Probe first_bad;
  Strings untried;        // between the two; those found unusable are among the probes
  bool is_exact = false;  // nothing was released between the two
  std::vector<Difference> differences;
  std::string confirmed;   // how, if it was tried again on one source or one Python
  std::string confounded;  // why it may not be torch's version that makes the difference
  std::optional<CostIncrease> cost;
  std::optional<Flakiness> flakiness;
  std::optional<CommitRange> commits;
  Explanation explanation;
};

struct BisectResult {
  std::string target;
  std::string device;
  int ranks = 1;
  bool seeks_fix = false;
  bool is_value = false;  // and not a failure
  bool is_cost = false;   // neither
  std::string signature;
  std::string pattern;        // for `--match`, if the signature has one
  std::vector<Probe> probes;  // in the order in which they were made
  std::vector<Probe> confirmations;
  std::optional<BoundaryReport> boundary;
  std::string problem;  // why there is none
  bool is_error = false;
  bool sweep_may_help = false;
  Strings notes;

  [[nodiscard]] int exit_status() const {
    if (is_error) return kExitError;
    return boundary ? 0 : kExitNoBoundary;
  }
};

}  // namespace torchrepro
