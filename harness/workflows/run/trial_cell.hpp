// Runs one cell many times, each time with a change, for a proof or a reduction. Nothing is stored.
#pragma once

#include <future>

#include "envs/installed_source_tree.hpp"
#include "proof/skipped_work.hpp"
#include "run/runner.hpp"
#include "search/criterion.hpp"

namespace torchrepro {

struct TrialSettings {
  Variables variables;
  bool may_fork = false;
  std::optional<double> timeout;      // This applies if it is shorter than the cell's own.
  std::function<void(Case&)> adjust;  // If this is set, it changes the target for the one trial.
};

class TrialCell {
 public:
  // Throws Error if the cell cannot run.
  TrialCell(Runner& runner, const Cell& cell, Status& status);

  Sample run(const TrialSettings& settings);

  // Runs in new processes, and also returns what was called.
  std::pair<Sample, Trace> trace(TrialSettings settings);

  // Starts a warm interpreter in the background, with the modules that a traced run imported.
  void begin_warming(const Trace& trace);

  // Waits for it. `behaves` runs a trial, and says whether the fork did what a new process does.
  // If not, one with only torch's modules is tried, and failing that no trial is forked.
  void finish_warming(const std::function<bool()>& behaves);

  // Whether a fork has imported this file of torch already. Without forks, that is every file.
  [[nodiscard]] bool has_imported(const std::string& file) const;

  // Later trials run only this test, or all tests if it is "".
  void select_test(const std::string& test);

  // Returns the cell with these variables.
  [[nodiscard]] Cell cell_with(const Variables& variables) const;

  [[nodiscard]] const Cell& cell() const { return cell_; }
  [[nodiscard]] const std::shared_ptr<InstalledSourceTree>& tree() const { return tree_; }

 private:
  using Warm = std::shared_ptr<const WarmInterpreter>;

  std::future<Warm> start_interpreter();

  Runner* runner_;
  Status* status_;
  Cell cell_;
  TestSelection all_tests_;
  std::shared_ptr<InstalledSourceTree> tree_;
  TempFolder scratch_;
  std::optional<KernelFolder> kernels_;
  Strings modules_;
  std::future<Warm> warming_;
  Warm warm_;
  std::set<std::string> imported_;
};

}  // namespace torchrepro
