#include "proof/revert_search.hpp"

#include <algorithm>
#include <climits>
#include <deque>

#include "proof/revert_attempts.hpp"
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

// A group that fails in a new way gets this many trials in all, to find what else it needs.
constexpr int kTrialsForAGroup = 8;

std::string folder_of(const std::string& file) { return fs::path(file).parent_path(); }

class RevertSearch {
 public:
  RevertSearch(const RevertRequest& request, ChangeIndex& index, TrialRunner& runner)
      : index_(&index),
        runner_(&runner),
        attempts_(request, index, runner, findings_, [this](const Changes& changes) {
          in_new_processes_.steps.emplace_back(
              [=, this] { attempts_.try_and_repair(changes, Process::kNew, 2); });
        }) {}

  RevertFindings run() {
    // The traceback and the message often name the cause, and need only a few files compared.
    constexpr size_t kFirstSuspects = 2;
    for (const SourceChange* change : first_of(attempts_.clues().candidates(), kFirstSuspects)) {
      if (!attempts_.is_over() && attempts_.clues().evidence_for(*change) >= 3)
        attempts_.try_alone(change);
    }
    if (!attempts_.is_over()) consider(files_that_ran());
    on_import_.steps.emplace_back([this] { consider_imports(); });
    while (!attempts_.is_over() && take_step()) {
    }
    findings_.is_all_ruled_out = true;
    for (const SourceChange* change : findings_.candidates) {
      const bool is_harmless = contains(harmless_, change) || contains(harmless_on_import_, change);
      if (is_harmless) add_once(findings_.ruled_out, change);
      findings_.is_all_ruled_out = findings_.is_all_ruled_out && is_harmless;
    }
    findings_.ran_out_of_time = !attempts_.trials().has_time();
    findings_.trials = attempts_.trials().count();
    findings_.objection = attempts_.trials().objection();
    return findings_;
  }

 private:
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
    const Clues now = attempts_.clues();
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
      if (next != findings_.candidates.end()) attempts_.try_alone(*next);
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
          [=, this] { attempts_.try_and_repair(group, Process::kForked, kTrialsForAGroup); });
    }
  }

  // What a module does on import can be reverted only in a new process.
  void consider_imports() {
    consider(files_imported());
    constexpr size_t kMostOnImport = 32;
    Changes on_import = first_of(needs_import_, kMostOnImport);
    append(on_import, first_of(attempts_.clues().import_time_candidates(), kMostOnImport));
    on_import_.steps.emplace_back([=, this] { sift(on_import, Process::kNew, on_import_); });
    in_new_processes_.steps.emplace_front([this] { try_next_file(); });
    // The target may depend on anything in a module that it names, even on the order of its lines.
    constexpr size_t kMostNamedFiles = 5;
    Strings named = index_->files_named_by_target();
    named.resize(std::min(named.size(), kMostNamedFiles));
    for (const std::string& file : named)
      on_import_.steps.emplace_back([=, this] { try_whole_files({file}); });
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
    if (attempts_.try_and_repair(definitions, Process::kNew, kTrialsForAGroup) == Answer::kBad)
      return;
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
    attempts_.try_and_repair(changes, Process::kNew, 3);
  }

  // Reverts a group on top of all that has proved harmless. One trial clears the whole group, or
  // its failure points to a member that does not fit, which is then tried by itself.
  void sift(Changes group, Process process, Strategy& strategy) {
    if (group.empty()) return;
    Changes changes = group;
    if (process == Process::kForked) append(changes, harmless_);
    const Trial trial = attempts_.attempt(changes, process);
    if (attempts_.is_over()) return;
    if (trial.answer == Answer::kBad) {
      std::erase_if(
          group, [this](const SourceChange* each) { return attempts_.trials().is_rejected(each); });
      append(process == Process::kForked ? harmless_ : harmless_on_import_, group);
      return;
    }
    const auto next = [&](const Changes& some) {
      strategy.steps.emplace_front([=, this, &strategy] { sift(some, process, strategy); });
    };
    const SourceChange* unfit = Clues(trial.failure, "", *index_).blamed(group);
    if (trial.answer == Answer::kGood) {
      const auto rejected = std::ranges::find_if(
          group, [this](const auto* each) { return attempts_.trials().is_rejected(each); });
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

  ChangeIndex* index_;
  TrialRunner* runner_;
  RevertFindings findings_;
  RevertAttempts attempts_;
  Strategy many_at_once_{.share = 2};
  Strategy one_at_a_time_;
  Strategy by_file_;
  Strategy in_new_processes_{.seconds = kLateStart};
  Strategy on_import_{.share = 0.5, .seconds = kLateStart};
  int files_tried_ = 0;
  Changes harmless_;
  Changes harmless_on_import_;
  Changes needs_import_;
  std::set<const SourceChange*> waiting_;
  std::set<std::string> tried_places_;
};

}  // namespace

RevertFindings search_reverts(const RevertRequest& request, ChangeIndex& index,
                              TrialRunner& runner) {
  return RevertSearch(request, index, runner).run();
}

}  // namespace torchrepro
