// Searches for the smallest set of changes whose revert makes the bad version behave as the good.
#pragma once

#include "proof/clues.hpp"
#include "proof/revert_trials.hpp"

namespace torchrepro {

struct RevertRequest {
  std::optional<Failure> failure;  // A changed value or cost has none.
  std::string own_line;            // This is the text of the target's line that failed.
  double budget = 0;               // The search makes no trial after this many seconds.
};

struct RevertFindings {
  std::optional<Revert> revert;
  Changes candidates;  // These changes took part in a run. The likeliest cause comes first.
  Changes ruled_out;   // The failure stays when any of these is reverted.
  bool is_all_ruled_out = false;  // It stays when all the candidates are reverted together.
  Changes lead;  // With these reverted, the target gets past the failure and fails later.
  bool ran_out_of_time = false;
  int trials = 0;
  std::string objection;  // This says why a set that passed is no proof.
};

RevertFindings search_reverts(const RevertRequest& request, ChangeIndex& index,
                              TrialRunner& runner);

}  // namespace torchrepro
