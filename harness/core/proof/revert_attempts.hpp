// Tries one set of changes for a search, and follows a new failure to a set that fits better.
#pragma once

#include "proof/revert_search.hpp"

namespace torchrepro {

class RevertAttempts {
 public:
  // `postpone` gets each repaired set that needs a new process, and so is too slow to try at once.
  RevertAttempts(const RevertRequest& request, ChangeIndex& index, TrialRunner& runner,
                 RevertFindings& findings, std::function<void(const Changes&)> postpone)
      : request_(&request),
        index_(&index),
        runner_(&runner),
        findings_(&findings),
        postpone_(std::move(postpone)),
        trials_(index, runner, request.budget) {}

  // Runs a trial. If it passes, the set is shrunk and confirmed, and becomes the finding.
  Trial attempt(Changes changes, Process process, Supports level = Supports::kAttributes);

  // Tries one change, and if that does not fit, parts of it and repairs.
  void try_alone(const SourceChange* change);

  // Returns kBad if the set, or one that was made from it, fits and leaves the failure as it is.
  Answer try_and_repair(const Changes& changes, Process process, int most_trials);

  // Returns the clues of the target's own failure, for the files that are compared so far.
  [[nodiscard]] Clues clues() const;

  [[nodiscard]] bool is_over() const { return findings_->revert || !trials_.has_time(); }
  [[nodiscard]] const RevertTrials& trials() const { return trials_; }

 private:
  void look_for_a_lead(const Changes& changes, Supports level);
  Answer try_parts_of(const SourceChange& change);
  std::vector<Changes> repairs_for(const Changes& changes, const Failure& failure);
  Answer repair(const Changes& changes, Process process, int last_trial,
                const std::string& earlier_failure);

  const RevertRequest* request_;
  ChangeIndex* index_;
  TrialRunner* runner_;
  RevertFindings* findings_;
  std::function<void(const Changes&)> postpone_;
  RevertTrials trials_;
  int false_leads_ = 0;
  std::set<const SourceChange*> dead_ends_;  // No repair was found that makes these fit.
  std::set<std::pair<std::set<const SourceChange*>, Process>> repaired_;
};

}  // namespace torchrepro
