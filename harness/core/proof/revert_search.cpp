#include "proof/revert_search.hpp"

#include <algorithm>
#include <climits>
#include <deque>

#include "proof/minimal_subset.hpp"
#include "proof/parts.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// No one way of choosing sets suits every change, so several take turns. The one that has had the
// least time goes next.
struct Strategy {
  double share = 1;
  double seconds = 0;
  std::deque<std::function<void()>> steps;
};

// A strategy that is slow and seldom needed starts as if it had used this many seconds.
constexpr double kLateStart = 10;

// A set that fails in a new way gets this many trials in all, to find what else it needs.
constexpr int kTrialsForADefinition = 5;
constexpr int kTrialsForAGroup = 8;
constexpr int kTrialsForALead = 20;

Changes first_of(Changes changes, size_t count) {
  changes.resize(std::min(changes.size(), count));
  return changes;
}

std::string folder_of(const std::string& file) { return fs::path(file).parent_path(); }

class RevertSearch {
 public:
  RevertSearch(const RevertRequest& request, ChangeIndex& index, TrialRunner& runner)
      : request_(&request),
        index_(&index),
        runner_(&runner),
        trials_(index, runner, request.budget) {}

  RevertFindings run() {
    // The traceback and the message often name the cause, and need only a few files compared.
    constexpr size_t kFirstSuspects = 2;
    for (const SourceChange* change : first_of(clues().candidates(), kFirstSuspects)) {
      if (!is_over() && clues().evidence_for(*change) >= 3) try_alone(change);
    }
    if (!is_over()) consider(files_that_ran());
    on_import_.steps.emplace_back([this] { consider_imports(); });
    while (!is_over() && take_step()) {
    }
    findings_.ruled_out = harmless_;
    findings_.ran_out_of_time = !trials_.has_time();
    findings_.trials = trials_.count();
    findings_.objection = trials_.objection();
    return findings_;
  }

 private:
  [[nodiscard]] Clues clues() const {
    Clues found(request_->failure, request_->own_line, *index_);
    found.suspect_callers_of_new_code();
    return found;
  }

  [[nodiscard]] bool is_over() const { return findings_.revert || !trials_.has_time(); }

  bool take_step() {
    Strategy* next = nullptr;
    for (Strategy* each :
         {&one_at_a_time_, &many_at_once_, &by_file_, &in_new_processes_, &on_import_}) {
      if (!each->steps.empty() && (next == nullptr || each->seconds < next->seconds)) next = each;
    }
    if (next == nullptr) return false;
    const std::function<void()> step = std::move(next->steps.front());
    next->steps.pop_front();
    const double began = runner_->seconds_used();
    step();
    next->seconds += (runner_->seconds_used() - began) / next->share;
    return true;
  }

  [[nodiscard]] Strings files_that_ran() const {
    Strings files;
    for (const Trace* trace : {&index_->bad_trace(), &index_->good_trace()}) {
      for (const auto& [file, calls] : trace->calls) {
        if (std::ranges::any_of(calls, &Call::depth)) files.push_back(file);
      }
    }
    return files;
  }

  [[nodiscard]] Strings files_imported() const {
    Strings files = index_->bad_trace().imported_files;
    append(files, index_->good_trace().imported_files);
    return files;
  }

  // Compares more files, and plans trials for the candidates that they add.
  void consider(const Strings& files) {
    index_->load(files);
    const Clues now = clues();
    Changes added = now.candidates();
    const std::set known(findings_.candidates.begin(), findings_.candidates.end());
    findings_.candidates = added;
    std::erase_if(added, [&known](const SourceChange* each) { return known.contains(each); });

    Changes in_place;
    for (const SourceChange* change : added) {
      const double evidence = now.evidence_for(*change);
      if (change->works_in_place() ? evidence >= 1 || change->parameters_differ : evidence >= 3)
        wait_for_own_trial(change);
      if (!change->works_in_place()) {
        needs_import_.push_back(change);
      } else if (!change->parameters_differ) {
        in_place.push_back(change);
      }
    }
    constexpr size_t kFirstGroup = 8;
    constexpr size_t kLargestGroup = 64;
    for (size_t size = kFirstGroup; !in_place.empty(); size = std::min(2 * size, kLargestGroup)) {
      const Changes group = first_of(in_place, size);
      in_place.erase(in_place.begin(), in_place.begin() + std::ssize(group));
      many_at_once_.steps.emplace_back([=, this] { sift(group, Process::kForked, many_at_once_); });
    }
    plan_groups(added);
  }

  // The likeliest of the waiting changes goes first, whenever it came.
  void wait_for_own_trial(const SourceChange* change) {
    waiting_.insert(change);
    one_at_a_time_.steps.emplace_back([this] {
      const auto next = std::ranges::find_if(
          findings_.candidates, [this](const auto* each) { return waiting_.erase(each) > 0; });
      if (next != findings_.candidates.end()) try_alone(*next);
    });
  }

  // A change that spans several definitions is usually within one file or one folder.
  void plan_groups(const Changes& ranked) {
    Strings places;
    for (const SourceChange* change : ranked) {
      add_once(places, change->file());
      add_once(places, folder_of(change->file()));
    }
    for (const std::string& place : places) {
      Changes group;
      std::ranges::copy_if(findings_.candidates, std::back_inserter(group), [&](const auto* each) {
        return each->works_in_place() &&
               (each->file() == place || folder_of(each->file()) == place);
      });
      if (group.size() < 2) continue;
      by_file_.steps.emplace_back(
          [=, this] { try_and_repair(group, Process::kForked, kTrialsForAGroup); });
    }
  }

  // What a module does on import can be reverted only in a new process.
  void consider_imports() {
    consider(files_imported());
    constexpr size_t kMostOnImport = 32;
    Changes on_import = first_of(needs_import_, kMostOnImport);
    append(on_import, first_of(clues().import_time_candidates(), kMostOnImport));
    on_import_.steps.emplace_back([=, this] { sift(on_import, Process::kNew, on_import_); });
    in_new_processes_.steps.emplace_front([this] { try_next_file(); });
  }

  // Returns a file that has a candidate which is not ruled out. Forks say least about one whose
  // changed functions run on import, so the turns alternate between the likeliest file and that one
  // of those which the target calls most directly.
  std::string next_file() {
    Changes open = findings_.candidates;
    std::erase_if(open, [this](const SourceChange* each) {
      return contains(harmless_, each) || tried_places_.contains(each->file());
    });
    if (open.empty()) return "";
    if (files_tried_++ % 2 == 1) return open.front()->file();
    std::set<std::string> act_on_import;
    for (const SourceChange* each : index_->all()) {
      if (each->kind == SourceChange::Kind::kFunction &&
          each->where == SourceChange::Where::kBoth && index_->depth_of(*each, true) > 0)
        act_on_import.insert(each->file());
    }
    return std::ranges::min(open, {},
                            [&](const SourceChange* each) {
                              const int depth = index_->depth_of(*each);
                              return act_on_import.contains(each->file()) && depth > 0 ? depth
                                                                                       : INT_MAX;
                            })
        ->file();
  }

  void try_next_file() {
    const std::string file = next_file();
    if (file.empty()) return;
    tried_places_.insert(file);
    in_new_processes_.steps.emplace_back([this] { try_next_file(); });

    // Other modules may need what only the bad version's file has, so that stays at first.
    Changes definitions = index_->in_file(file);
    std::erase_if(definitions, [](const SourceChange* each) {
      return each->where == SourceChange::Where::kBad || each->kind == SourceChange::Kind::kImport;
    });
    std::ranges::stable_partition(
        definitions, [this](const auto* each) { return contains(findings_.candidates, each); });
    if (try_and_repair(definitions, Process::kNew, kTrialsForAGroup) == Answer::kBad) return;
    try_whole_files({file});
    const std::string folder = folder_of(file);
    if (folder.empty() || !tried_places_.insert(folder).second) return;
    Strings siblings = files_imported();
    std::erase_if(siblings,
                  [&](const std::string& each) { return !each.starts_with(folder + "/"); });
    in_new_processes_.steps.emplace_back([=, this] { try_whole_files(siblings); });
  }

  void try_whole_files(const Strings& files) {
    Changes changes;
    for (const SourceChange* candidate : findings_.candidates) {
      if (contains(files, candidate->file()))
        add_once(changes, index_->whole_file(candidate->file()));
    }
    for (const std::string& file : files) add_once(changes, index_->whole_file(file));
    std::erase(changes, nullptr);
    try_and_repair(changes, Process::kNew, 3);
  }

  // Runs a trial, and concludes the search if it passes.
  Trial attempt(Changes changes, Process process, Supports level = Supports::kAttributes) {
    std::erase_if(changes, [this](const SourceChange* each) { return trials_.is_rejected(each); });
    if (is_over() || changes.empty()) return {.answer = Answer::kBad};
    const Trial trial = trials_.run(changes, process, level);
    if (trial.answer == Answer::kGood) findings_.revert = trials_.conclude(changes, process, level);
    if (trial.answer == Answer::kUnusable && process == Process::kForked)
      look_for_a_lead(changes, level);
    return trial;
  }

  // A set that gets past the failure holds the cause, even if something else then fails.
  void look_for_a_lead(const Changes& changes, Supports level) {
    constexpr int kMostFalseLeads = 2;
    if (!findings_.lead.empty() || false_leads_ == kMostFalseLeads) return;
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
    findings_.lead = lead;
    try_and_repair(findings_.lead, Process::kForked, kTrialsForALead);
    for (const SourceChange* change : first_of(findings_.lead, 2)) try_parts_of(*change);
  }

  void try_alone(const SourceChange* change) {
    if (attempt({change}, Process::kForked).answer != Answer::kUnusable) return;
    // The old text may not fit the new code around it, while the lines that matter would.
    if (try_parts_of(*change) == Answer::kBad && clues().evidence_for(*change) < 3) return;
    if (attempt({change}, Process::kForked, Supports::kEarly).answer != Answer::kUnusable) return;
    if (try_and_repair({change}, Process::kForked, kTrialsForADefinition) == Answer::kUnusable)
      dead_ends_.insert(change);
  }

  // Returns the answer for all of the function's body together.
  Answer try_parts_of(const SourceChange& change) {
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

  // Returns kBad if the set, or one that was made from it, fits and leaves the failure as it is.
  Answer try_and_repair(const Changes& changes, Process process, int most_trials) {
    return repair(changes, process, trials_.count() + most_trials, "");
  }

  // A new failure says which other change the set needs, or which of its own does not fit.
  std::vector<Changes> repairs_for(const Changes& changes, const Failure& failure) {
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

  Answer repair(const Changes& changes, Process process, int last_trial,
                const std::string& earlier_failure) {
    const Trial trial = attempt(changes, process);
    if (trial.answer != Answer::kUnusable || !trial.failure ||
        trial.failure->summary() == earlier_failure)
      return trial.answer;
    for (const Changes& next : repairs_for(changes, *trial.failure)) {
      if (is_over() || trials_.count() >= last_trial) break;
      if (!repaired_.emplace(std::set(next.begin(), next.end()), process).second) continue;
      if (process == Process::kForked && !next.back()->works_in_place()) {
        in_new_processes_.steps.emplace_back([=, this] { try_and_repair(next, Process::kNew, 2); });
      } else if (repair(next, process, last_trial, trial.failure->summary()) == Answer::kBad) {
        return Answer::kBad;
      }
    }
    return Answer::kUnusable;
  }

  // Reverts a group on top of all that has proved harmless. One trial clears the whole group, or
  // its failure points to a member that does not fit, which is then tried by itself.
  void sift(Changes group, Process process, Strategy& strategy) {
    if (group.empty()) return;
    Changes changes = group;
    if (process == Process::kForked) append(changes, harmless_);
    const Trial trial = attempt(changes, process);
    if (is_over()) return;
    if (trial.answer == Answer::kBad) {
      std::erase_if(group, [this](const SourceChange* each) { return trials_.is_rejected(each); });
      if (process == Process::kForked) append(harmless_, group);
      return;
    }
    const auto next = [&](const Changes& some) {
      strategy.steps.emplace_front([=, this, &strategy] { sift(some, process, strategy); });
    };
    const SourceChange* unfit = Clues(trial.failure, "", *index_).blamed(group);
    if (trial.answer == Answer::kGood) {
      const auto rejected = std::ranges::find_if(
          group, [this](const auto* each) { return trials_.is_rejected(each); });
      unfit = rejected == group.end() ? nullptr : *rejected;
    }
    if (unfit != nullptr || group.size() == 1) {
      unfit = group.size() == 1 ? group.front() : unfit;
      std::erase(group, unfit);
      if (process == Process::kForked) wait_for_own_trial(unfit);
      next(group);
      return;
    }
    const auto middle = group.begin() + (std::ssize(group) / 2);
    next({middle, group.end()});
    next({group.begin(), middle});
  }

  const RevertRequest* request_;
  ChangeIndex* index_;
  TrialRunner* runner_;
  RevertTrials trials_;
  Strategy many_at_once_{.share = 2};
  Strategy one_at_a_time_;
  Strategy by_file_;
  Strategy in_new_processes_{.seconds = kLateStart};
  Strategy on_import_{.share = 0.5, .seconds = kLateStart};
  int false_leads_ = 0;
  int files_tried_ = 0;
  Changes harmless_;
  Changes needs_import_;
  std::set<const SourceChange*> waiting_;
  std::set<const SourceChange*> dead_ends_;  // No repair was found that makes these fit.
  std::set<std::string> tried_places_;
  std::set<std::pair<std::set<const SourceChange*>, Process>> repaired_;
  RevertFindings findings_;
};

}  // namespace

RevertFindings search_reverts(const RevertRequest& request, ChangeIndex& index,
                              TrialRunner& runner) {
  return RevertSearch(request, index, runner).run();
}

}  // namespace torchrepro
