#include "proof/revert_search.hpp"

#include <algorithm>
#include <deque>

#include "proof/parts.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// No one way of choosing sets suits every change, so several take turns. The one that has had the
// least time goes next.
struct Strategy {
  double seconds = 0;
  std::deque<std::function<void()>> steps;
};

// A strategy that is slow and seldom needed starts as if it had used this many seconds.
constexpr double kLateStart = 10;

// A set that fails in a new way gets this many trials in all, to find what else it needs.
constexpr int kTrialsForADefinition = 6;
constexpr int kTrialsForAGroup = 16;
constexpr int kTrialsInNewProcesses = 4;

Changes first_of(Changes changes, size_t count) {
  changes.resize(std::min(changes.size(), count));
  return changes;
}

std::string folder_of(const std::string& file) { return fs::path(file).parent_path(); }

class RevertSearch {
 public:
  RevertSearch(const RevertRequest& request, ChangeIndex& index, TrialRunner& runner)
      : request_(&request), index_(&index), runner_(&runner), trials_(index, runner, request.budget) {}

  RevertFindings run() {
    // The traceback and the message often name the cause, and need only a few files compared.
    constexpr size_t kFirstSuspects = 2;
    for (const SourceChange* change : first_of(clues().candidates(), kFirstSuspects)) {
      if (!is_over() && clues().evidence_for(*change) >= 3) try_alone(change);
    }
    if (!is_over()) consider(files_that_ran());
    later_.steps.emplace_back([this] { consider_imports(); });
    while (!is_over() && take_step()) {
    }
    findings_.ruled_out = harmless_;
    findings_.ran_out_of_time = !trials_.has_time();
    findings_.trials = trials_.count();
    findings_.objection = trials_.objection();
    return findings_;
  }

 private:
  [[nodiscard]] Clues clues() const { return {request_->failure, request_->own_line, *index_}; }
  [[nodiscard]] bool is_over() const { return findings_.revert || !trials_.has_time(); }

  bool take_step() {
    Strategy* next = nullptr;
    for (Strategy* each : {&many_at_once_, &one_at_a_time_, &by_file_, &later_}) {
      if (!each->steps.empty() && (next == nullptr || each->seconds < next->seconds)) next = each;
    }
    if (next == nullptr) return false;
    const std::function<void()> step = std::move(next->steps.front());
    next->steps.pop_front();
    const double began = runner_->seconds_used();
    step();
    next->seconds += runner_->seconds_used() - began;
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
      if (change->works_in_place()) in_place.push_back(change);
      const bool is_suspect = now.evidence_for(*change) >= 1;
      if (is_suspect) one_at_a_time_.steps.emplace_back([=, this] { try_alone(change); });
      if (!change->works_in_place() && !is_suspect) needs_import_.push_back(change);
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
        return each->works_in_place() && (each->file() == place || folder_of(each->file()) == place);
      });
      if (group.size() < 2) continue;
      by_file_.steps.emplace_back([=, this] { try_and_repair(group, Process::kForked, kTrialsForAGroup); });
    }
  }

  // What a module does on import can be reverted only in a new process.
  void consider_imports() {
    consider(files_imported());
    if (findings_.candidates.empty()) return;
    constexpr size_t kMostFiles = 5;
    Strings files;
    for (const SourceChange* change : findings_.candidates) {
      if (files.size() < kMostFiles) add_once(files, change->file());
    }
    Strings folders;
    for (const std::string& file : files) {
      later_.steps.emplace_back([=, this] { try_whole_files({file}); });
      const std::string folder = folder_of(file);
      if (folder.empty() || contains(folders, folder)) continue;
      folders.push_back(folder);
      Strings siblings = files_imported();
      std::erase_if(siblings, [&](const std::string& each) { return !each.starts_with(folder + "/"); });
      later_.steps.emplace_back([=, this] { try_whole_files(siblings); });
    }
    constexpr size_t kMostOnImport = 32;
    Changes on_import = first_of(needs_import_, kMostOnImport);
    append(on_import, first_of(clues().import_time_candidates(), kMostOnImport));
    const auto place = later_.steps.begin() + std::min<std::ptrdiff_t>(2, std::ssize(later_.steps));
    later_.steps.emplace(place, [=, this] { sift(on_import, Process::kNew, later_); });
  }

  void try_whole_files(const Strings& files) {
    Changes changes;
    for (const SourceChange* candidate : findings_.candidates) {
      if (contains(files, candidate->file())) add_once(changes, index_->whole_file(candidate->file()));
    }
    for (const std::string& file : files) add_once(changes, index_->whole_file(file));
    std::erase(changes, nullptr);
    if (!changes.empty()) try_and_repair(changes, Process::kNew, kTrialsInNewProcesses);
  }

  // Runs a trial, and concludes the search if it passes.
  Trial attempt(Changes changes, Process process, Supports level = Supports::kAttributes) {
    std::erase_if(changes, [this](const SourceChange* each) { return trials_.is_rejected(each); });
    if (is_over() || changes.empty()) return {.answer = Answer::kBad};
    const Trial trial = trials_.run(changes, process, level);
    if (trial.answer == Answer::kGood) findings_.revert = trials_.conclude(changes, process, level);
    return trial;
  }

  void try_alone(const SourceChange* change) {
    if (attempt({change}, Process::kForked).answer != Answer::kUnusable) return;
    // The old text may not fit the new code around it, while the lines that matter would.
    if (attempt({change}, Process::kForked, Supports::kEarly).answer != Answer::kUnusable) return;
    try_and_repair({change}, Process::kForked, kTrialsForADefinition);
    if (!is_over()) try_parts_of(*change);
  }

  void try_parts_of(const SourceChange& change) {
    constexpr size_t kMostParts = 12;
    std::vector<Part> parts = parts_of(change, *index_);
    if (parts.size() < 2) return;
    // The parts that are nearest to the failing line come first.
    int failing_line = 0;
    for (const Exception& link : request_->failure ? request_->failure->chain : Chain()) {
      for (const Frame& frame : link.frames) {
        if (frame.function == change.name && frame.file.ends_with(change.file())) failing_line = frame.line;
      }
    }
    std::ranges::stable_sort(parts, {}, [failing_line](const Part& part) {
      return std::max({static_cast<int>(part.lines.begin) + 1 - failing_line,
                       failing_line - static_cast<int>(part.lines.end), 0});
    });
    parts.resize(std::min(parts.size(), kMostParts));
    for (const Part& part : parts) attempt({change_of_parts({part}, *index_)}, Process::kForked);
  }

  void try_and_repair(const Changes& changes, Process process, int most_trials) {
    repair(changes, process, trials_.count() + most_trials, "");
  }

  // A new failure says which other change the set needs, or which of its own does not fit.
  void repair(const Changes& changes, Process process, int last_trial,
              const std::string& earlier_failure) {
    const Trial trial = attempt(changes, process);
    if (trial.answer != Answer::kUnusable || !trial.failure ||
        trial.failure->summary() == earlier_failure)
      return;
    const Clues hints(trial.failure, "", *index_);
    std::vector<Changes> options;
    for (const SourceChange* more : first_of(hints.implicated(with_supports(changes, Supports::kAttributes, *index_)), 2)) {
      const bool is_whole = changes.front()->kind == SourceChange::Kind::kModule && options.empty();
      const SourceChange* whole = is_whole ? index_->whole_file(more->file()) : nullptr;
      options.emplace_back(changes).push_back(more);
      if (whole != nullptr) options.emplace_back(changes).push_back(whole);
    }
    if (const SourceChange* unfit = hints.blamed(changes); unfit != nullptr && changes.size() > 1)
      std::erase(*options.insert(options.begin() + (options.empty() ? 0 : 1), changes), unfit);
    for (const Changes& option : options) {
      if (is_over() || trials_.count() >= last_trial || !repaired_.insert({option, process}).second) return;
      repair(option, process, last_trial, trial.failure->summary());
    }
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
      if (process == Process::kForked) append(harmless_, group);
      return;
    }
    const auto next = [&](const Changes& some) {
      strategy.steps.emplace_front([=, this, &strategy] { sift(some, process, strategy); });
    };
    const SourceChange* unfit = Clues(trial.failure, "", *index_).blamed(group);
    if (trial.answer == Answer::kGood) {
      const auto rejected = std::ranges::find_if(group, [this](const auto* each) { return trials_.is_rejected(each); });
      unfit = rejected == group.end() ? nullptr : *rejected;
    }
    if (unfit != nullptr || group.size() == 1) {
      unfit = group.size() == 1 ? group.front() : unfit;
      std::erase(group, unfit);
      if (process == Process::kForked) one_at_a_time_.steps.emplace_back([=, this] { try_alone(unfit); });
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
  Strategy many_at_once_;
  Strategy one_at_a_time_;
  Strategy by_file_;
  Strategy later_{.seconds = kLateStart};
  Changes harmless_;
  Changes needs_import_;
  std::set<std::pair<Changes, Process>> repaired_;
  RevertFindings findings_;
};

}  // namespace

RevertFindings search_reverts(const RevertRequest& request, ChangeIndex& index,
                              TrialRunner& runner) {
  return RevertSearch(request, index, runner).run();
}

}  // namespace torchrepro
