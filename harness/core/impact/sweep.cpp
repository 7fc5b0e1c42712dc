#include "impact/sweep.hpp"

#include <algorithm>
#include <numeric>

#include "impact/test_changes.hpp"
#include "judge/failure_signature.hpp"

namespace torchrepro {
namespace {

Strings failed_tests_of(const Result& result) {
  Strings ids;
  for (const TestResult& test : result.reported.tests) {
    if (test.outcome == TestOutcome::kFailed) ids.push_back(test.id);
  }
  std::ranges::sort(ids);
  return ids;
}

// A test that always fails must not hide the others, so a suite's tests decide the kind.
Transition::Kind kind_between(const Result& before, const Result& after) {
  if (!before.judgement.failure) return Transition::Kind::kBroke;
  if (!after.judgement.failure) return Transition::Kind::kFixed;
  std::set<Effect> effects;
  for (const TestChange& change : compare_tests(before, after)) effects.insert(change.effect);
  if (effects.contains(Effect::kStartsFailing)) return Transition::Kind::kBroke;
  return effects.contains(Effect::kStopsFailing) && !effects.contains(Effect::kFailsDifferently)
             ? Transition::Kind::kFixed
             : Transition::Kind::kFailsDifferently;
}

void add_changed_values(const std::vector<Result>& results, size_t before, size_t after,
                        Sweep& sweep) {
  const auto [old, now] = comparable_records(results[before], results[after]);
  for (ValueDifference& each :
       value_differences({old}, {now}, results[after].judgement.same_across.tolerance))
    sweep.values.push_back({.before = before, .after = after, .difference = std::move(each)});
}

size_t join_group(const std::vector<Result>& results, size_t index, Sweep& sweep) {
  const FailureSignature signature(results[index]);
  const auto same = [&](const FailureGroup& group) {
    const FailureSignature first(results[group.results.front()]);
    return first.is_seen_in(signature) && signature.is_seen_in(first) &&
           failed_tests_of(results[group.results.front()]) == failed_tests_of(results[index]);
  };
  const auto group =
      static_cast<size_t>(std::ranges::find_if(sweep.groups, same) - sweep.groups.begin());
  if (group == sweep.groups.size()) sweep.groups.push_back({.signature = signature.text()});
  sweep.groups[group].results.push_back(index);
  return group;
}

Sweep sweep_of(const std::vector<Result>& results, size_t start, size_t columns) {
  CellIndexes cells(columns);
  std::iota(cells.begin(), cells.end(), start);
  cells = oldest_first(results, cells);
  Sweep sweep{.first_result = start, .tests = test_table_of(results, cells)};
  std::optional<size_t> previous_with_values;
  std::optional<size_t> previous;
  std::optional<size_t> previous_group;
  for (const size_t index : cells) {
    const Result& result = results[index];
    if (!result.judgement.outcome) continue;
    if (!result.judgement.failure || !result.reported.tests.empty()) {
      if (previous_with_values) add_changed_values(results, *previous_with_values, index, sweep);
      previous_with_values = index;
    }
    std::optional<size_t> group;
    if (result.judgement.failure) group = join_group(results, index, sweep);
    if (previous && group != previous_group) {
      sweep.transitions.push_back({.kind = kind_between(results[*previous], result),
                                   .before = *previous,
                                   .after = index,
                                   .from_group = previous_group,
                                   .to_group = group});
    }
    previous = index;
    previous_group = group;
  }
  return sweep;
}

}  // namespace

std::string name_of(Transition::Kind kind) {
  if (kind == Transition::Kind::kFailsDifferently) return "fails-differently";
  return kind == Transition::Kind::kBroke ? "broke" : "fixed";
}

CellIndexes oldest_first(const std::vector<Result>& results, CellIndexes cells) {
  std::erase_if(cells, [&results](size_t cell) {
    const Result& result = results[cell];
    return !result.judgement.outcome &&
           (result.judgement.verdict != Verdict::kSkipped || result.reported.tests.empty());
  });
  std::ranges::stable_sort(cells, {},
                           [&](size_t cell) { return Version::parse(results[cell].key.torch); });
  return cells;
}

std::vector<Sweep> sweeps_in(const Matrix& matrix) {
  std::vector<Sweep> sweeps;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    if (matrix.at(row, 0).key.is_plain())
      sweeps.push_back(sweep_of(matrix.results, matrix.index_of(row, 0), matrix.columns));
  }
  return sweeps;
}

}  // namespace torchrepro
