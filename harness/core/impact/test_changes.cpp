#include "impact/test_changes.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "judge/failure_signature.hpp"

namespace torchrepro {
namespace {

// A parameter may hold an address, a temporary path or torch's version.
std::string without_changing_parts(const std::string& parameters) {
  static const Pattern changing(
      R"(0x[0-9a-f]+|[0-9a-f]{8}[0-9a-f-]*|\d+\.\d+\.\d+[\w.+]*|\d\.\d{6,}|/tmp/[^\s\]]*)");
  return changing.replace_in(parameters, "*");
}

std::string lasting_part_of(const std::string& id) {
  static const Pattern number(R"(-*\b\d+(\.\d+)?\b)");  // It may have been drawn at random.
  const size_t parameters = std::min(id.find('['), id.size());
  return id.substr(0, parameters) +
         number.replace_in(without_changing_parts(id.substr(parameters)), "*");
}

void keep_new_failures(TestChange& change) {
  for (const TestFailure& each : change.after.failures) {
    if (has_failure(change.before, each)) continue;
    if (change.failure) change.other_failures.push_back(each);
    if (!change.failure) change.failure = each;
  }
}

// A test that has failed before can still have a new failure, as in another of its subtests.
void compare_failures(TestChange& change) {
  keep_new_failures(change);
  change.effect = Effect::kStillFails;
  if (!change.failure) return;
  const std::string subtest = without_changing_parts(change.failure->subtest);
  const bool passed_before = std::ranges::none_of(change.before.failures, [&](const auto& old) {
    return old.subtest.empty() || without_changing_parts(old.subtest) == subtest;
  });
  change.effect =
      !subtest.empty() && passed_before ? Effect::kStartsFailing : Effect::kFailsDifferently;
}

// `was_left_out` says that the old version's run got as far as leaving the test out.
TestChange change_between(TestResult before, TestResult after, bool was_left_out) {
  TestChange change{.before = std::move(before), .after = std::move(after)};
  const TestOutcome was = change.before.outcome;
  const TestOutcome is = change.after.outcome;
  if (was == TestOutcome::kFailed && is == TestOutcome::kFailed) {
    // Two timeouts do not show how either run would have ended.
    if (change.before.timed_out() && change.after.timed_out()) {
      change.effect = Effect::kNotCompared;
      change.note = "it timed out on both versions";
    } else {
      compare_failures(change);
    }
    return change;
  }
  change.effect = Effect::kNotCompared;
  if (is == TestOutcome::kFailed) {
    if (was != TestOutcome::kNotRun || was_left_out) change.effect = Effect::kStartsFailing;
  } else if (was == TestOutcome::kPassed) {
    const bool runs = is == TestOutcome::kPassed &&
                      change.after.skipped_subtests <= change.before.skipped_subtests;
    change.effect = runs ? Effect::kUnaffected : Effect::kStopsRunning;
    if (!runs && is == TestOutcome::kPassed) change.after.reason = "it skips more of its subtests";
  } else if (was == TestOutcome::kFailed && is == TestOutcome::kPassed) {
    change.effect = Effect::kStopsFailing;
  }
  if (change.gets_worse()) keep_new_failures(change);
  if (change.gets_worse() && !change.failure && !change.after.failures.empty())
    change.failure = change.after.failures.back();
  return change;
}

// Chance decides which of a function's random parameters meet a failure that it already had. A
// test that has one id on both versions may have fixed parameters, and so keeps its effect.
void keep_old_failures_old(std::vector<TestChange>& changes,
                           const std::set<std::string>& functions) {
  std::map<std::string, TestResult> old;
  for (const TestChange& each : changes) {
    if (functions.contains(function_of(each.id())))
      std::ranges::copy(each.before.failures,
                        std::back_inserter(old[function_of(each.id())].failures));
  }
  for (TestChange& each : changes) {
    if (each.before.id == each.after.id) continue;
    const auto found = old.find(function_of(each.id()));
    const auto is_old = [&](const TestFailure& failure) {
      return has_failure(found->second, failure);
    };
    if (found == old.end() || !each.failure || !std::ranges::all_of(each.after.failures, is_old))
      continue;
    each.effect = Effect::kStillFails;
    each.failure.reset();
    each.other_failures.clear();
    each.note = "its parameters are random, and others failed so on the old version";
  }
}

}  // namespace

std::vector<TestChange> compare_tests(const Result& before, const Result& after,
                                      const std::set<std::string>& with_random_ids) {
  const TestIndex old(before);
  const TestIndex now(after);
  std::vector<TestChange> changes;
  if (TestChange whole = change_between(old.find(kWholeTarget), now.find(kWholeTarget), false);
      !whole.before.failures.empty() || !whole.after.failures.empty())
    changes.push_back(std::move(whole));

  const auto key_for = [&with_random_ids](const std::string& id) {
    return with_random_ids.contains(function_of(id)) ? function_of(id) : lasting_part_of(id);
  };
  std::map<std::string, std::deque<std::string>> only_new;
  for (const TestResult& test : after.reported.tests) {
    if (!old.knows(test.id)) only_new[key_for(test.id)].push_back(test.id);
  }
  std::unordered_set<std::string> compared;
  for (const TestResult& test : before.reported.tests) {
    if (test.is_group && now.has_tests_in(test.id)) continue;  // Its tests stand for it.
    std::string id = test.id;
    if (auto alike = now.knows(id) ? only_new.end() : only_new.find(key_for(id));
        alike != only_new.end() && !alike->second.empty()) {
      id = alike->second.front();
      alike->second.pop_front();
    }
    changes.push_back(change_between(test, now.find(id), false));
    compared.insert(id);
  }
  const bool old_run_is_whole =
      !before.reported.tests.empty() &&
      std::ranges::count(before.reported.tests, TestOutcome::kNotRun, &TestResult::outcome) == 0;
  for (const TestResult& test : after.reported.tests) {
    if (!compared.contains(test.id) && !(test.is_group && old.has_tests_in(test.id)))
      changes.push_back(change_between(old.find(test.id), test, old_run_is_whole));
  }
  if (!with_random_ids.empty()) keep_old_failures_old(changes, with_random_ids);
  return changes;
}

const TestFailure* TestChange::failure_with(size_t wanted) const {
  if (failure && cause == wanted) return &*failure;
  const auto found = std::ranges::find(other_causes, wanted);
  return found == other_causes.end() ? nullptr : &other_failures[found - other_causes.begin()];
}

bool has_failure(const TestResult& test, const TestFailure& wanted) {
  const FailureSignature signature(wanted);
  const std::string subtest = without_changing_parts(wanted.subtest);
  return std::ranges::any_of(test.failures, [&](const TestFailure& each) {
    return without_changing_parts(each.subtest) == subtest &&
           FailureSignature(each).is_seen_in(signature);
  });
}

bool ends_alike(const TestResult& first, const TestResult& again) {
  return first.outcome == again.outcome && first.skipped_subtests == again.skipped_subtests &&
         std::ranges::all_of(first.failures, [&again](const TestFailure& each) {
           return has_failure(again, each);
         });
}

}  // namespace torchrepro
