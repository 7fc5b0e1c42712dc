// Runs changed copies of a user's script on one torch, where they cannot harm the user's files.
#pragma once

#include "proof/revert_trials.hpp"
#include "reduce/folder_mirror.hpp"
#include "run/trial_cell.hpp"

namespace torchrepro {

class ScriptTrials {
 public:
  // The target runs `script`, which is an absolute path. Copies may also write under `writable`.
  ScriptTrials(Runner& runner, const Cell& cell, fs::path script, const FolderMirror& mirror,
               Strings writable, Status& status);

  // Runs `source` in a new process, and starts a warm interpreter if it does what `is_right` wants.
  Sample start(const std::string& source, const std::function<bool(const Sample&)>& is_right);

  // A copy that removes one of the user's files from the mirror has no outcome.
  Sample run(const std::string& source, Process process);

  // A copy may never end, so it gets a few times as long as the script needs.
  void limit_time(double seconds) { timeout_ = seconds; }

 private:
  Sample run_with(const std::string& source, const std::function<Sample(TrialSettings)>& how);

  TrialCell cell_;
  fs::path script_;
  const FolderMirror* mirror_;
  Strings writable_;
  std::optional<double> timeout_;
};

}  // namespace torchrepro
