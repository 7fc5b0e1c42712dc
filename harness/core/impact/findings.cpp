#include "impact/findings.hpp"

#include <algorithm>

#include "impact/failure_changes.hpp"
#include "judge/normalize_message.hpp"

namespace torchrepro {
namespace {

// A warning's place is left out, because torch gives some only once, to whichever test is first.
std::vector<Warning> new_warnings(const Result& before, const Result& after) {
  const auto key_of = [](const Warning& each) {
    return std::pair(each.category, normalize_message(each.message));
  };
  std::set<std::pair<std::string, std::string>> old;
  for (const Warning& each : before.reported.warnings) old.insert(key_of(each));
  std::set<std::tuple<std::pair<std::string, std::string>, std::string, int>> listed;
  std::vector<Warning> warnings;
  for (const Warning& each : after.reported.warnings) {
    if (!old.contains(key_of(each)) && listed.emplace(key_of(each), each.file, each.line).second)
      warnings.push_back(each);
  }
  return warnings;
}

// A script may have several failures, such as checks or GoogleTest's tests, in its one result.
void take_effect_from_cells(const Result& before, const Result& after, TestChange& whole) {
  whole.effect = effect_on(before, after);
  const FailureChanges changes = failure_changes(before, after);
  const std::vector<Result>& fresh = changes.started.empty() ? changes.changed : changes.started;
  whole.failure.reset();
  if (whole.gets_worse() && !fresh.empty()) {
    whole.failure = {.outcome = fresh.front().judgement.outcome.value(),
                     .failure = fresh.front().judgement.failure.value()};
  }
}

}  // namespace

std::vector<Effect> TargetChanges::effects() const {
  std::set<Effect> found;
  bool hides_a_failure = false;
  for (const TestChange& test : tests) {
    found.insert(test.effect);
    hides_a_failure = hides_a_failure || (test.effect == Effect::kNotCompared &&
                                          test.after.outcome == TestOutcome::kFailed);
  }
  for (const ChangedValue& value : values) {
    if (!value.difference.is_noise) found.insert(Effect::kChangesValues);
  }
  if (found.contains(Effect::kStartsFailing)) found.erase(Effect::kFailsDifferently);
  std::vector<Effect> effects;
  for (const Effect effect : {Effect::kStartsFailing, Effect::kFailsDifferently,
                              Effect::kStopsRunning, Effect::kChangesValues}) {
    if (found.contains(effect)) effects.push_back(effect);
  }
  if (!effects.empty() || found.empty()) return effects;
  if (found.contains(Effect::kStillFails)) return {Effect::kStillFails};
  for (const Effect effect : {Effect::kStopsFailing, Effect::kUnaffected}) {
    if (found.contains(effect) && !hides_a_failure) return {effect};
  }
  return {Effect::kNotCompared};
}

Effect TargetChanges::effect_with_values(const TestChange& test) const {
  const bool has_another_value = std::ranges::any_of(values, [&test](const ChangedValue& value) {
    return !value.difference.is_noise && value.difference.test == test.id();
  });
  return test.effect == Effect::kUnaffected && has_another_value ? Effect::kChangesValues
                                                                 : test.effect;
}

const TargetChanges* UpgradeFindings::changes_in(size_t row) const {
  const auto found = std::ranges::find(targets, row, &TargetChanges::row);
  return found == targets.end() ? nullptr : &*found;
}

std::optional<TargetChanges> compare_row(const Matrix& matrix, size_t row, Tolerance tolerance) {
  const Result& before = matrix.at(row, kOldTorch);
  const Result& after = matrix.at(row, kNewTorch);
  const bool is_plain = before.key.is_plain();
  for (const Result* side : {&before, &after}) {
    const bool skipped_its_tests =
        is_plain && side->judgement.verdict == Verdict::kSkipped && !side->reported.tests.empty();
    if ((!side->judgement.outcome && !skipped_its_tests) ||
        side->judgement.verdict == Verdict::kFlaky)
      return std::nullopt;
  }
  TargetChanges changes{
      .row = row,
      .is_suite = is_plain && !(before.reported.tests.empty() && after.reported.tests.empty()),
      .warnings = new_warnings(before, after)};
  if (is_plain) changes.tests = compare_tests(before, after);
  if (!changes.is_suite && !changes.tests.empty())
    take_effect_from_cells(before, after, changes.tests.front());
  const auto [old, now] = comparable_records(before, after);
  for (ValueDifference& each : value_differences({old}, {now}, tolerance))
    changes.values.push_back({.difference = std::move(each)});
  return changes;
}

void conclude_findings(const std::vector<Case>& cases, const Matrix& matrix,
                       UpgradeFindings& findings) {
  CauseList causes;
  RowEffects effects;
  for (TargetChanges& target : findings.targets) {
    if (std::vector<Effect> own = target.effects(); !own.empty()) effects[target.row] = own;
    const size_t cell = matrix.index_of(target.row, kNewTorch);
    for (TestChange& test : target.tests) {
      if (!test.gets_worse() || !test.failure) continue;
      const auto add = [&](const TestFailure& failure) {
        return causes.add(test.id(), failure, matrix.results[cell], cell, test.blame);
      };
      test.cause = add(*test.failure);
      std::ranges::transform(test.other_failures, std::back_inserter(test.other_causes), add);
    }
  }
  std::vector<size_t> new_index;
  findings.causes = causes.sorted(new_index);
  for (TargetChanges& target : findings.targets) {
    for (TestChange& test : target.tests) {
      if (test.cause) test.cause = new_index[*test.cause];
      for (size_t& cause : test.other_causes) cause = new_index[cause];
    }
  }
  findings.impacts = impacts_in(cases, matrix, effects);
}

}  // namespace torchrepro
