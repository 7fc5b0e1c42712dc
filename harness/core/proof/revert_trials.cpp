#include "proof/revert_trials.hpp"

#include <fmt/format.h>

#include "proof/minimal_subset.hpp"
#include "proof/parts.hpp"
#include "util/contains.hpp"

namespace torchrepro {

Trial RevertTrials::run(const Changes& changes, Process process, Supports level) {
  const Changes all = with_supports(changes, level, *index_);
  const std::pair key(std::set(all.begin(), all.end()), process);
  if (trials_.contains(key)) return trials_.at(key);
  if (!has_time()) return {};
  return trials_[key] = runner_->run(all, process);
}

// Replaces each whole file by its definitions, where the target passes with those as well.
Changes RevertTrials::split_whole_files(Changes changes, const Test& passes) {
  for (const SourceChange* whole : Changes(changes)) {
    if (whole->kind != SourceChange::Kind::kModule || whole->where != SourceChange::Where::kBoth)
      continue;
    Changes definitions = index_->in_file(whole->file());
    std::ranges::stable_partition(
        definitions, [this](const SourceChange* each) { return index_->depth_of(*each) > 0; });
    Changes split = changes;
    std::erase(split, whole);
    append(split, definitions);
    if (passes(split)) changes = split;
  }
  return changes;
}

Changes RevertTrials::narrow_to_statements(Changes changes, const Test& passes) {
  // The other definitions may only be there to suit lines of the first that do not matter.
  constexpr size_t kMostParts = 12;
  const std::vector<Part> first =
      changes.size() > 1 ? parts_of(*changes.front(), *index_) : std::vector<Part>();
  for (size_t i = 0; i < std::min(first.size(), kMostParts); ++i) {
    if (first[i].is_signature) continue;
    if (Changes alone = {change_of_parts({first[i]}, *index_)}; passes(alone)) return alone;
  }
  for (size_t i = 0; i < changes.size() && has_time(); ++i) {
    const std::vector<Part> parts = parts_of(*changes[i], *index_);
    Changes narrowed = changes;
    const auto passes_with = [&](const std::vector<Part>& some) {
      narrowed[i] = change_of_parts(some, *index_);
      const bool is_enough = passes(narrowed);
      if (is_enough) changes[i] = narrowed[i];
      return is_enough;
    };
    // All the parts together differ from the whole function in comments and annotations.
    if (!parts.empty() && passes_with(parts)) minimal_subset(parts, passes_with);
  }
  return changes;
}

std::optional<Revert> RevertTrials::conclude(Changes changes, Process process, Supports level) {
  // Shrinking may go on past the budget, since the answer is near.
  const double budget =
      std::exchange(budget_, std::max(budget_, runner_->seconds_used() + (budget_ / 2)));
  const Test passes = [&](const Changes& some) {
    return run(some, process, level).answer == Answer::kGood;
  };
  const auto shrink = [&] {
    changes = minimal_subset(changes, passes);
    const auto works_in_place = [](const SourceChange* each) { return each->works_in_place(); };
    if (process == Process::kNew && std::ranges::all_of(changes, works_in_place) &&
        run(changes, Process::kForked, level).answer == Answer::kGood)
      process = Process::kForked;
  };
  shrink();
  changes = split_whole_files(changes, passes);
  if (level == Supports::kAttributes) {
    // A definition that came in by its name alone is either needed, and so a cause, or dropped.
    const Changes by_globals = with_supports(changes, Supports::kGlobals, *index_);
    for (const SourceChange* each : with_supports(changes, level, *index_)) {
      if (!contains(by_globals, each)) changes.push_back(each);
    }
    level = Supports::kGlobals;
  }
  shrink();
  const bool is_minimal = has_time();
  const std::set key(changes.begin(), changes.end());
  std::optional<Revert> found;
  if (!rejected_.contains(key)) {
    for (const Changes& causes : {narrow_to_statements(changes, passes), changes}) {
      const Changes all = with_supports(causes, level, *index_);
      const std::string objection = runner_->objection_to(all);
      if (objection.empty())
        found = {.causes = causes, .with_supports = all, .is_minimal = is_minimal};
      objection_ = fmt::format("Reverting {} makes a trial pass, but {}.",
                               causes.front()->dotted_name(), objection);
      if (found || causes == changes) break;
    }
  }
  if (!found) rejected_.insert(key);
  budget_ = budget;
  return found;
}

}  // namespace torchrepro
