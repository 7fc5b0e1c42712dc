// Finds the change in torch that makes a target differ between two versions, and proves it if it
// can.
#pragma once

#include <functional>

#include "run/runner.hpp"
#include "search/criterion.hpp"
#include "types/commit_range.hpp"
#include "types/explanation.hpp"
#include "types/proof.hpp"

namespace torchrepro {

struct ProofSettings {
  double budget = 300;  // The search takes this many seconds. With 0, no proof is tried.
  fs::path clone;       // This is a clone of PyTorch, if the user has named one.
};

struct CauseRequest {
  Cell good;
  Cell bad;
  Result failed;  // This is the bad version's result, which is a pass if only a value changed.
  bool bad_is_older = false;
  std::string test;  // Only this test of a suite counts.
  std::function<Answer(const Sample&)> answer;

  // If this is set, a cell that passes is good or bad by its cost.
  std::function<Answer(const Cell&)> cost_of;

  int passes = 1;  // A flaky failure needs several passes in a row.
  ProofSettings settings;
  std::optional<CommitRange> commits;
  fs::path patch_file;
};

struct FoundCause {
  ProofOutcome outcome;
  Explanation explanation;
};

// Throws Error only after an interrupt. Any other problem becomes the outcome's note.
FoundCause find_cause(const CauseRequest& request, Runner& runner, Status& status);

}  // namespace torchrepro
