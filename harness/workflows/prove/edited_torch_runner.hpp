// Runs a proof's trials: the target on the bad version, with some of torch's source reverted.
#pragma once

#include "envs/installed_torch_pair.hpp"
#include "proof/revert_trials.hpp"
#include "prove/find_cause.hpp"
#include "run/trial_cell.hpp"

namespace torchrepro {

class EditedTorchRunner : public TrialRunner {
 public:
  // Traces the target on both versions. Throws Error if either cannot run.
  EditedTorchRunner(const CauseRequest& request, Runner& runner, Status& status);

  Trial run(const Changes& changes, Process process) override;
  std::string objection_to(const Changes& changes) override;
  bool comes_as_far(const Changes& changes) override;
  [[nodiscard]] double seconds_used() const override;

  // Says why trials can prove nothing, or is "".
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

  [[nodiscard]] const TracedRun& good_run() const { return good_run_; }
  [[nodiscard]] const TracedRun& bad_run() const { return bad_run_; }
  [[nodiscard]] const TrialCell& good() const { return good_; }
  [[nodiscard]] const TrialCell& bad() const { return bad_; }
  [[nodiscard]] InstalledTorchPair& sources() { return sources_; }

 private:
  bool trace_both();
  [[nodiscard]] bool is_as_bad(const Sample& sample) const;
  bool fails_as_before(const TrialSettings& settings);
  TrialSettings settings_for(const std::map<std::string, EditedFile>& files, bool may_fork);
  Trial run_until_trusted(const TrialSettings& settings);

  const CauseRequest* request_;
  Status* status_;
  double began_;
  TrialCell good_;
  TrialCell bad_;
  InstalledTorchPair sources_;
  TracedRun good_run_;
  TracedRun bad_run_;
  std::string obstacle_;
  bool has_warmed_up_ = false;
};

// Returns a line of a file, or "" if it has no such line.
std::string line_of_file(const std::string& file, int line);

}  // namespace torchrepro
