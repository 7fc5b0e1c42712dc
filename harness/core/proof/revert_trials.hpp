// Tries sets of changes on the bad version, and shrinks a set that passes.
#pragma once

#include "proof/supports.hpp"
#include "types/failure.hpp"
#include "types/probe_counts.hpp"

namespace torchrepro {

enum class Process : std::uint8_t { kForked, kNew };

// kGood is a pass, kBad the failure in question, and kUnusable any other.
struct Trial {
  Answer answer = Answer::kUnusable;
  std::optional<Failure> failure;
};

class TrialRunner {
 public:
  virtual ~TrialRunner() = default;

  // Runs the target on the bad version with these changes reverted. A fork is only a preference.
  virtual Trial run(const Changes& changes, Process process) = 0;

  // Checks a set that has passed, in new processes. Returns why it is no proof, or "".
  virtual std::string objection_to(const Changes& changes) = 0;

  // Whether the target, with these changes reverted, does all that it did before its failure.
  virtual bool comes_as_far(const Changes& changes) = 0;

  [[nodiscard]] virtual double seconds_used() const = 0;
};

struct Revert {
  Changes causes;
  Changes with_supports;
  bool is_minimal = true;
};

class RevertTrials {
 public:
  RevertTrials(ChangeIndex& index, TrialRunner& runner, double budget)
      : index_(&index), runner_(&runner), budget_(budget) {}

  // Reverts the changes with their supports. No trial is made twice, and none after the budget.
  Trial run(const Changes& changes, Process process, Supports level = Supports::kAttributes);

  // Shrinks a set that has passed, first to definitions and then to statements, and confirms it.
  // If that fails, objection() says why.
  std::optional<Revert> conclude(Changes changes, Process process, Supports level);

  [[nodiscard]] bool has_time() const { return runner_->seconds_used() < budget_; }
  [[nodiscard]] int count() const { return static_cast<int>(trials_.size()); }
  [[nodiscard]] const std::string& objection() const { return objection_; }

  // Whether the change makes the target pass by itself, but not in a way that counts.
  [[nodiscard]] bool is_rejected(const SourceChange* change) const {
    return rejected_.contains({change});
  }

 private:
  using Test = std::function<bool(const Changes&)>;

  Changes split_whole_files(Changes changes, const Test& passes);
  Changes narrow_to_statements(Changes changes, const Test& passes);

  ChangeIndex* index_;
  TrialRunner* runner_;
  double budget_;
  std::map<std::pair<std::set<const SourceChange*>, Process>, Trial> trials_;
  std::set<std::set<const SourceChange*>> rejected_;
  std::string objection_;
};

}  // namespace torchrepro
