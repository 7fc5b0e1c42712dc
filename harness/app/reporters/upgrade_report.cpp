#include "reporters/upgrade_report.hpp"

#include <algorithm>

#include "impact/failure_changes.hpp"
#include "util/contains.hpp"

namespace torchrepro {

// Prefers a cell with an environment: one skipped before the install has only the requested name.
std::string UpgradeReport::name_of_side(size_t column) const {
  for (size_t row = 0; row < matrix->rows(); ++row) {
    const Result& result = matrix->at(row, column);
    if (result.environment.id.empty()) continue;
    return before(row).key.torch == after(row).key.torch ? result.environment.id : result.key.torch;
  }
  return matrix->at(0, column).key.torch;
}

std::vector<const TargetChanges*> UpgradeReport::suites_of(const Impact& impact) const {
  std::vector<const TargetChanges*> suites;
  for (const size_t row : impact.variants.front().rows) {
    const TargetChanges* const changes = findings->changes_in(row);
    if (changes != nullptr && changes->is_suite) suites.push_back(changes);
  }
  return suites;
}

std::vector<Result> UpgradeReport::failures_of(const Impact& impact) const {
  const size_t row = impact.variants.front().rows.front();
  FailureChanges changes = failure_changes(before(row), after(row));
  append(changes.started, changes.changed);
  return changes.started.empty() ? std::vector{after(row)} : changes.started;
}

std::vector<KnownFailure> UpgradeReport::matching_cases(const FailureCause& cause) const {
  return look_up(cases->known, {.key = matrix->results.at(cause.cell).key,
                                .judgement = {.outcome = cause.example.outcome,
                                              .failure = cause.example.failure}});
}

std::vector<KnownFailure> UpgradeReport::matching_cases(const Impact& impact) const {
  if (after(impact.variants.front().rows.front()).judgement.verdict == Verdict::kReproduced)
    return {};
  std::vector<KnownFailure> all;
  if (suites_of(impact).empty()) {
    for (const Result& failed : failures_of(impact)) append(all, look_up(cases->known, failed));
  } else {
    for (const size_t cause : causes_of(impact))
      append(all, matching_cases(findings->causes[cause]));
  }
  std::vector<KnownFailure> found;
  for (KnownFailure& each : all) {
    const bool is_itself =
        impact.target->traits.has_manifest && each.target->folder == impact.target->folder;
    if (!is_itself && std::ranges::count(found, each.target, &KnownFailure::target) == 0)
      found.push_back(std::move(each));
  }
  return found;
}

bool UpgradeReport::is_documented(const Impact& impact) const {
  return std::ranges::all_of(impact.variants.front().rows, [this](size_t row) {
    return after(row).judgement.verdict == Verdict::kReproduced;
  });
}

std::set<size_t> UpgradeReport::causes_of(const Impact& impact) const {
  std::set<size_t> causes;
  if (impact.effect != Effect::kStartsFailing && impact.effect != Effect::kFailsDifferently)
    return causes;
  for (const size_t row : impact.variants.front().rows) {
    const TargetChanges* const changes = findings->changes_in(row);
    for (size_t i = 0; changes != nullptr && i < changes->tests.size(); ++i) {
      if (changes->tests[i].cause) causes.insert(*changes->tests[i].cause);
      causes.insert(changes->tests[i].other_causes.begin(), changes->tests[i].other_causes.end());
    }
  }
  return causes;
}

}  // namespace torchrepro
