#include "upgrade/reruns.hpp"

#include <fmt/format.h>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

// A test that fails half the time gets past three more runs on each version once in 64 times. A
// slow one gets fewer runs, and at least one.
constexpr int kRounds = 3;
constexpr double kSecondsForMoreRounds = 120;

struct Rerun {
  TestChange* change = nullptr;
  int agreed = 0;
  int disagreed = 0;
};

class SideReruns {
 public:
  SideReruns(RowRunner& runner, size_t column) : runner_(&runner), column_(column) {}

  void check(std::vector<TestChange>& tests) {
    std::vector<Rerun> alone;
    std::vector<Rerun> in_whole_runs;
    for (TestChange& test : tests) {
      if (!test.differs() || test.on(column_).outcome == TestOutcome::kNotRun) continue;
      (test.id() == kWholeTarget ? in_whole_runs : alone).push_back({.change = &test});
    }
    repeat(alone, false);
    // A test that always ends otherwise by itself may depend on the tests that run before it.
    // So may one that is not reached, as after `pytest a && pytest b` has found no test in a.
    for (const Rerun& each : alone) {
      if (each.disagreed > 0 && each.agreed > 0) mark_as_flaky(each);
      if (each.agreed == 0) in_whole_runs.push_back({.change = each.change});
    }
    repeat(in_whole_runs, true);
    for (const Rerun& each : in_whole_runs) {
      if (each.disagreed > 0) {
        mark_as_flaky(each);
      } else if (each.agreed == 0) {
        each.change->note = fmt::format("it could not be run again on {}", torch());
      } else if (each.change->id() != kWholeTarget) {
        each.change->needs_other_tests = true;
        each.change->note =
            fmt::format("on {}, it ends so only when the whole suite runs", torch());
      }
    }
  }

 private:
  [[nodiscard]] const std::string& torch() const {
    return runner_->first_result(column_).key.torch;
  }

  [[nodiscard]] bool is_open(const Rerun& each, int round, bool whole) const {
    // Each run of a test that hangs takes the whole timeout.
    const bool has_hung_again = round > 0 && each.change->on(column_).timed_out();
    return !has_hung_again && (each.disagreed == 0 || (!whole && each.agreed == 0));
  }

  void repeat(std::vector<Rerun>& reruns, bool whole) {
    double seconds = 0;
    for (int round = 0; round < kRounds && seconds < kSecondsForMoreRounds; ++round) {
      std::vector<Rerun*> open;
      Strings ids;
      for (Rerun& each : reruns) {
        if (!is_open(each, round, whole)) continue;
        open.push_back(&each);
        if (!whole) ids.push_back(each.change->on(column_).id);
      }
      if (open.empty()) return;
      const Result result = runner_->run(runner_->cell(column_), ids, "again");
      seconds += result.usage.seconds;
      const TestIndex index(result);
      for (Rerun* each : open) count(*each, index.find(each->change->on(column_).id));
    }
  }

  // A run that does not reach the test says nothing about it.
  void count(Rerun& each, const TestResult& again) const {
    if (again.outcome == TestOutcome::kNotRun) return;
    const TestResult& first = each.change->on(column_);
    // Another failure on the old version does not explain the one that the new version has.
    if (column_ == kOldTorch && first.failures.empty() && !again.failures.empty() &&
        each.change->failure && !has_failure(again, *each.change->failure)) {
      each.change->note = fmt::format("on {}, it sometimes fails in another way", torch());
      ++each.agreed;
      return;
    }
    // A test that fails in both runs still fails, whatever its message.
    const bool only_the_failure_differs = each.change->before.outcome == each.change->after.outcome;
    const bool agrees =
        only_the_failure_differs ? ends_alike(first, again) : again.outcome == first.outcome;
    ++(agrees ? each.agreed : each.disagreed);
    if (!agrees && again.outcome == first.outcome) each.change->effect = Effect::kStillFails;
  }

  void mark_as_flaky(const Rerun& each) const {
    TestChange& change = *each.change;
    change.note = fmt::format("its runs on {} disagree", torch());
    if (change.effect == Effect::kStillFails) return;
    // Nothing else shows whether a script works, so one that is flaky stays a failure.
    change.effect = change.id() == kWholeTarget ? Effect::kNotCompared : Effect::kFlaky;
  }

  RowRunner* runner_;
  size_t column_;
};

// Returns the records of the first run on one version, and then those of some more runs.
std::vector<Records> record_again(RowRunner& runner, size_t column, const Strings& tests) {
  const auto [old, now] =
      comparable_records(runner.first_result(kOldTorch), runner.first_result(kNewTorch));
  std::vector<Records> runs = {column == kOldTorch ? old : now};
  double seconds = 0;
  for (int round = 0; round < kRounds && seconds < kSecondsForMoreRounds; ++round) {
    const Result again = runner.run(runner.cell(column), tests, "again, to compare its values");
    seconds += again.usage.seconds;
    runs.push_back(records_if_passed(again));
  }
  return runs;
}

// Whether the value differs among the runs after the first.
bool varies_again(const ValueDifference& value, const std::vector<Records>& runs) {
  return std::any_of(runs.begin() + 2, runs.end(), [&](const Records& run) {
    return std::ranges::any_of(
        value_differences({runs[1]}, {run}, {.relative = 0, .absolute = 0}),
        [&](const auto& each) { return each.name == value.name && each.test == value.test; });
  });
}

void compare_values_again(RowRunner& runner, TargetChanges& changes, Tolerance tolerance) {
  for (const Strings& tests : {tests_recording(changes.values), Strings()}) {
    const std::vector<Records> now = record_again(runner, kNewTorch, tests);
    const std::vector<Records> old = record_again(runner, kOldTorch, tests);
    changes.values.clear();
    // A value may be steady, and yet differ when its test runs alone, as after a shared seed.
    bool needs_other_tests = false;
    for (const ValueDifference& each : value_differences(old, now, tolerance)) {
      changes.values.push_back({.difference = each, .needs_other_tests = tests.empty()});
      needs_other_tests = needs_other_tests ||
                          (each.is_noise && !varies_again(each, old) && !varies_again(each, now));
    }
    if (tests.empty() || !needs_other_tests) return;
  }
}

}  // namespace

Strings tests_recording(const std::vector<ChangedValue>& values) {
  std::set<std::string> tests;
  for (const ChangedValue& value : values)
    tests.insert(value.needs_other_tests ? "" : value.difference.test);
  return tests.contains("") ? Strings() : Strings(tests.begin(), tests.end());
}

Records records_if_passed(const Result& again) { return comparable_records(again, again).first; }

void run_differences_again(RowRunner& runner, TargetChanges& changes, Tolerance tolerance) {
  for (const size_t column : {kNewTorch, kOldTorch})
    SideReruns(runner, column).check(changes.tests);
  if (!changes.values.empty()) compare_values_again(runner, changes, tolerance);
}

}  // namespace torchrepro
