#include "proof/revert_attempts.hpp"

#include <algorithm>

#include "proof/minimal_subset.hpp"
#include "proof/parts.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// A set that fails in a new way gets this many trials in all, to find what else it needs.
constexpr int kTrialsForADefinition = 5;
constexpr int kTrialsForALead = 20;

}  // namespace

Clues RevertAttempts::clues() const {
  Clues found(request_->failure, request_->own_line, *index_);
  found.suspect_callers_of_new_code();
  return found;
}

Trial RevertAttempts::attempt(Changes changes, Process process, Supports level) {
  std::erase_if(changes, [this](const SourceChange* each) { return trials_.is_rejected(each); });
  if (is_over() || changes.empty()) return {.answer = Answer::kBad};
  const Trial trial = trials_.run(changes, process, level);
  if (trial.answer == Answer::kGood) findings_->revert = trials_.conclude(changes, process, level);
  if (trial.answer == Answer::kUnusable && process == Process::kForked)
    look_for_a_lead(changes, level);
  return trial;
}

// A set that gets past the failure holds the cause, even if something else then fails.
void RevertAttempts::look_for_a_lead(const Changes& changes, Supports level) {
  constexpr int kMostFalseLeads = 3;
  if (!findings_->lead.empty() || false_leads_ == kMostFalseLeads) return;
  const Clues original = clues();
  const auto gets_past = [&](const Changes& some) {
    const Trial trial = trials_.run(some, Process::kForked, level);
    return trial.answer == Answer::kGood ||
           (trial.answer == Answer::kUnusable && original.is_passed_by(trial.failure, some));
  };
  if (!gets_past(changes)) return;
  const Changes lead = minimal_subset(changes, gets_past);
  // A later line may also be that of an earlier pass through a loop.
  if (!runner_->comes_as_far(with_supports(lead, level, *index_))) {
    ++false_leads_;
    return;
  }
  findings_->lead = lead;
  try_and_repair(findings_->lead, Process::kForked, kTrialsForALead);
  for (const SourceChange* change : first_of(findings_->lead, 2)) try_parts_of(*change);
}

void RevertAttempts::try_alone(const SourceChange* change) {
  const Answer answer = attempt({change}, Process::kForked).answer;
  if (answer == Answer::kBad && !is_over() && !trials_.is_rejected(change))
    add_once(findings_->ruled_out, change);
  if (answer != Answer::kUnusable) return;
  // The old text may not fit the new code around it, while the lines that matter would.
  if (try_parts_of(*change) == Answer::kBad && clues().evidence_for(*change) < 3) return;
  if (attempt({change}, Process::kForked, Supports::kEarly).answer != Answer::kUnusable) return;
  if (try_and_repair({change}, Process::kForked, kTrialsForADefinition) == Answer::kUnusable)
    dead_ends_.insert(change);
}

// Returns the answer for all of the function's body together.
Answer RevertAttempts::try_parts_of(const SourceChange& change) {
  std::vector<Part> parts = is_over() ? std::vector<Part>() : parts_of(change, *index_);
  std::erase_if(parts, std::mem_fn(&Part::is_signature));
  if (parts.empty()) return Answer::kUnusable;
  const Answer answer = attempt({change_of_parts(parts, *index_)}, Process::kForked).answer;
  if (answer != Answer::kUnusable || parts.size() == 1) return answer;
  constexpr size_t kMostParts = 8;
  sort_by_distance(parts, request_->failure);
  parts.resize(std::min(parts.size(), kMostParts));
  for (const Part& part : parts) attempt({change_of_parts({part}, *index_)}, Process::kForked);
  return answer;
}

Answer RevertAttempts::try_and_repair(const Changes& changes, Process process, int most_trials) {
  return repair(changes, process, trials_.count() + most_trials, "");
}

// A new failure says which other change the set needs, or which of its own does not fit.
std::vector<Changes> RevertAttempts::repairs_for(const Changes& changes, const Failure& failure) {
  const Clues hints(failure, "", *index_);
  Changes missing = hints.implicated(with_supports(changes, Supports::kAttributes, *index_));
  std::erase_if(missing, [this](const SourceChange* each) { return dead_ends_.contains(each); });
  std::vector<Changes> repairs;
  for (const SourceChange* more : first_of(missing, 2))
    repairs.emplace_back(changes).push_back(more);
  if (const SourceChange* unfit = hints.blamed(changes); unfit != nullptr && changes.size() > 1) {
    // A small set is likelier to lack something, and a large one to hold too much.
    const bool adds_first = changes.size() < 5 && !repairs.empty();
    std::erase(*repairs.insert(repairs.begin() + (adds_first ? 1 : 0), changes), unfit);
  }
  return repairs;
}

Answer RevertAttempts::repair(const Changes& changes, Process process, int last_trial,
                              const std::string& earlier_failure) {
  const Trial trial = attempt(changes, process);
  if (trial.answer != Answer::kUnusable || !trial.failure ||
      trial.failure->summary() == earlier_failure)
    return trial.answer;
  for (const Changes& next : repairs_for(changes, *trial.failure)) {
    if (is_over() || trials_.count() >= last_trial) break;
    if (!repaired_.emplace(std::set(next.begin(), next.end()), process).second) continue;
    if (process == Process::kForked && !next.back()->works_in_place()) {
      postpone_(next);
    } else if (repair(next, process, last_trial, trial.failure->summary()) == Answer::kBad) {
      return Answer::kBad;
    }
  }
  return Answer::kUnusable;
}

}  // namespace torchrepro
