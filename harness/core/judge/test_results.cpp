#include "judge/test_results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "judge/root_cause.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMostFailuresOfATest = 100;
constexpr size_t kLongestTestMessage = 10'000;

struct RankAttempt {
  const TestAttempt* attempt = nullptr;
  int rank = 0;
  int repeat = 0;  // A command may run one test several times, as with other settings.
};

// A later run of a test counts as a subtest, so that a failure in one run does not hide another's.
std::string subtest_of(const ReportedFailure& reported, const RankAttempt& from) {
  if (from.repeat == 0) return reported.subtest;
  return trim(fmt::format("(run {}) {}", from.repeat + 1, reported.subtest));
}

bool has_an_outcome(const TestAttempt& attempt) {
  return attempt.passed || attempt.skipped || attempt.crashed || !attempt.failures.empty();
}

TestFailure failure_from(const ReportedFailure& reported, const RankAttempt& from) {
  TestFailure failed{
      .failure = {.message = reported.message, .rank = from.rank, .chain = reported.chain},
      .subtest = subtest_of(reported, from)};
  Failure& failure = failed.failure;
  if (failure.chain.empty()) return failed;
  failure.type = failure.chain.front().type;
  failure.message = shortened(failure.chain.front().message, kLongestTestMessage);
  // This is how pytest-timeout ends a test.
  if (failure.type == "Failed" && failure.message.starts_with("Timeout"))
    failed.outcome = Outcome::kTimedOut;
  return failed;
}

// Returns the first failure of the test and of each subtest. A lost peer only follows from another
// rank's failure, and a report without an exception says less than one with.
std::vector<TestFailure> failures_among(const std::vector<RankAttempt>& attempts) {
  std::vector<std::pair<const ReportedFailure*, RankAttempt>> reported;
  for (const RankAttempt& from : attempts) {
    const TestAttempt* const attempt = from.attempt;
    if (attempt->failures.empty()) continue;
    for (const auto& each : attempt->exceptions.empty() ? attempt->failures : attempt->exceptions)
      reported.emplace_back(&each, from);
  }
  std::ranges::stable_sort(reported, {}, [](const auto& each) {
    const Chain& chain = each.first->chain;
    return std::tuple(chain.empty(), mentions_lost_peer(chain), each.first->time);
  });
  std::vector<TestFailure> failures;
  std::set<std::string> subtests;
  for (const auto& [each, from] : reported) {
    if (failures.size() < kMostFailuresOfATest && subtests.insert(subtest_of(*each, from)).second)
      failures.push_back(failure_from(*each, from));
  }
  return failures;
}

TestResult result_of_attempts(const std::string& id, const std::vector<RankAttempt>& attempts) {
  TestResult test{.id = id, .failures = failures_among(attempts)};
  bool passed = false;
  bool skipped = false;
  std::set<int> skipped_runs;
  std::set<int> other_runs;
  for (const auto& [attempt, rank, repeat] : attempts) {
    (attempt->skipped ? skipped_runs : other_runs).insert(repeat);
    test.seconds = std::max(test.seconds, attempt->seconds);
    test.is_group = test.is_group || attempt->is_group;
    test.skipped_subtests = std::max(test.skipped_subtests, attempt->skipped_subtests);
    // unittest reports no success for a test that skipped one of its subtests.
    const bool ran_the_rest = attempt->skipped_subtests > 0 && !attempt->is_running;
    passed = passed || ((attempt->passed || ran_the_rest) && !attempt->skipped);
    skipped = skipped || attempt->skipped;
    if (attempt->skipped) test.reason = attempt->skip_reason;
    if (attempt->crashed && test.failures.empty()) {
      test.failures.push_back(
          {.outcome = Outcome::kCrashed,
           .failure = {.message = "the process that ran the test crashed", .rank = rank}});
    }
  }
  for (const int repeat : other_runs) skipped_runs.erase(repeat);
  if (passed) test.skipped_subtests += static_cast<int>(skipped_runs.size());
  if (skipped) test.outcome = TestOutcome::kSkipped;
  if (passed) test.outcome = TestOutcome::kPassed;
  if (!test.failures.empty()) test.outcome = TestOutcome::kFailed;
  if (test.outcome != TestOutcome::kSkipped) test.reason.clear();
  return test;
}

class SuiteReader {
 public:
  explicit SuiteReader(const Observation& observation) : observation_(&observation) {
    for_each_run([this](const TestRunReport& run, int /*rank*/) {
      for (const std::string& id : run.collected) attempts_of(id);
    });
    std::map<std::tuple<int, std::string, std::string>, std::set<double>> starts;
    for_each_run([&starts](const TestRunReport& run, int rank) {
      for (const TestAttempt& attempt : run.attempts) {
        if (!attempt.is_group && attempt.started_at > 0)
          starts[{rank, run.rank, attempt.id}].insert(attempt.started_at);
      }
    });
    for_each_run([&](const TestRunReport& run, int rank) {
      for (const TestAttempt& attempt : run.attempts) {
        if (attempt.is_group && !attempt.is_running && !has_an_outcome(attempt)) continue;
        const std::set<double>& times = starts[{rank, run.rank, attempt.id}];
        const auto earlier = std::distance(times.begin(), times.lower_bound(attempt.started_at));
        attempts_of(attempt.id)
            .push_back({.attempt = &attempt, .rank = rank, .repeat = static_cast<int>(earlier)});
      }
    });
  }

  [[nodiscard]] std::vector<TestResult> results() const {
    std::vector<TestResult> tests;
    for (const std::string& id : order_) tests.push_back(result_of_attempts(id, attempts_.at(id)));
    inherit_from_groups(tests);
    const std::optional<std::pair<std::string, int>> blamed = test_to_blame(tests);
    const std::set<std::string> unfinished = blamed ? unfinished_tests() : std::set<std::string>();
    for (TestResult& test : tests) {
      if (blamed && test.id == blamed->first) {
        test.outcome = TestOutcome::kFailed;
        test.failures.push_back(ending_of_rank(blamed->second));
        test.ended_the_run = true;
      } else if (unfinished.contains(test.id) && !attempts_.at(test.id).empty()) {
        test = {.id = test.id, .is_group = test.is_group};
      }
      if (test.outcome == TestOutcome::kNotRun) test.reason = "the run ended before this test did";
    }
    inherit_from_groups(tests);
    // xdist may stop handing out tests once it has lost a worker.
    const auto lost = std::find_if(tests.rbegin(), tests.rend(),
                                   [this](const TestResult& test) { return has_crashed(test.id); });
    if (!blamed && lost != tests.rend()) lost->ended_the_run = true;
    std::erase_if(tests, [](const TestResult& test) {
      return test.is_group && test.outcome == TestOutcome::kNotRun;
    });
    return tests;
  }

 private:
  template <typename Action>
  void for_each_run(Action action) const {
    for (int rank = 0; const RankReport& report : observation_->ranks) {
      for (const auto& [name, run] : report.channel.test_runs) action(run, rank);
      ++rank;
    }
  }

  std::vector<RankAttempt>& attempts_of(const std::string& id) {
    const auto [entry, is_new] = attempts_.try_emplace(id);
    if (is_new) order_.push_back(id);
    return entry->second;
  }

  // unittest starts no test of a class whose setUpClass fails or skips.
  static void inherit_from_groups(std::vector<TestResult>& tests) {
    std::unordered_map<std::string, const TestResult*> groups;
    for (const TestResult& test : tests) {
      if (test.is_group && test.outcome != TestOutcome::kNotRun) groups[test.id] = &test;
    }
    std::set<std::string> inherited;
    for (TestResult& test : tests) {
      if (groups.empty() || test.outcome != TestOutcome::kNotRun) continue;
      for (const std::string& id : groups_holding(test.id)) {
        if (!groups.contains(id)) continue;
        const TestResult& group = *groups.at(id);
        test = {.id = test.id,
                .outcome = group.outcome,
                .reason = group.reason,
                .failures = group.failures,
                .ended_the_run = group.ended_the_run};
        inherited.insert(id);
        break;
      }
    }
    std::erase_if(tests, [&](const TestResult& test) { return inherited.contains(test.id); });
  }

  // Whether a runner has already reported that the test's process crashed.
  [[nodiscard]] bool has_crashed(const std::string& id) const {
    return std::ranges::any_of(attempts_.at(id),
                               [](const RankAttempt& each) { return each.attempt->crashed; });
  }

  // Returns the tests that a process began and did not end, or collected and never began.
  [[nodiscard]] std::set<std::string> unfinished_tests() const {
    std::set<std::string> ids;
    for_each_run([&](const TestRunReport& run, int /*rank*/) {
      for (const TestAttempt& attempt : run.attempts) {
        if (attempt.is_running && !has_crashed(attempt.id)) ids.insert(attempt.id);
      }
      for (const std::string& id : run.collected) {
        if (!run.has_workers && !run.places.contains(id)) ids.insert(id);
      }
    });
    return ids;
  }

  // Returns a test and its rank. Ranks that wait for a lost or hung peer may be in later tests, so
  // a rank that died is blamed before one that was stopped, and then the test that began first.
  [[nodiscard]] std::optional<std::pair<std::string, int>> test_to_blame(
      const std::vector<TestResult>& tests) const {
    std::set<std::tuple<bool, double, std::string, int>> suspects;
    for_each_run([&](const TestRunReport& run, int rank) {
      const RankReport& report = observation_->ranks[rank];
      const std::optional<ExitStatus>& exit = report.process.exit;
      if (exit ? exit->ok() : !observation_->timed_out_after) return;
      const size_t before = suspects.size();
      for (const TestAttempt& attempt : run.attempts) {
        if (attempt.is_running && !has_crashed(attempt.id))
          suspects.emplace(!exit, attempt.started_at, attempt.id, rank);
      }
      // unittest sets a module up between tests, so the next test is blamed.
      const bool died_between_tests = suspects.size() == before && !run.collected.empty() &&
                                      !run.has_workers && report.channel.suites.unfinished > 0 &&
                                      (!exit || exit->signal != 0);
      if (!died_between_tests) return;
      const auto next = std::ranges::find(tests, TestOutcome::kNotRun, &TestResult::outcome);
      if (next != tests.end())
        suspects.emplace(!exit, report.channel.last_test_event, next->id, rank);
    });
    if (suspects.empty()) return std::nullopt;
    return std::pair(std::get<std::string>(*suspects.begin()), std::get<int>(*suspects.begin()));
  }

  [[nodiscard]] TestFailure ending_of_rank(int rank) const {
    const ProcessReport& process = observation_->ranks[rank].process;
    Failure failure{.rank = rank, .stack = process.stack, .native_stack = process.native_stack};
    if (!process.exit) {
      failure.message = fmt::format("still running after {} s", *observation_->timed_out_after);
      return {.outcome = Outcome::kTimedOut, .failure = failure};
    }
    failure.message = "the process " + process.exit->describe();
    failure.last_output = process.output_before_crash;
    if (process.exit->signal != 0) failure.signal = signal_name(process.exit->signal);
    return {.outcome = Outcome::kCrashed, .failure = failure};
  }

  const Observation* observation_;
  Strings order_;
  std::unordered_map<std::string, std::vector<RankAttempt>> attempts_;
};

}  // namespace

std::vector<TestResult> test_results_of(const Observation& observation) {
  return SuiteReader(observation).results();
}

void add_later_tests(const Result& later, Result& whole) {
  std::vector<TestResult>& tests = whole.reported.tests;
  std::unordered_map<std::string, size_t> places;
  for (const TestResult& test : tests) places.emplace(test.id, places.size());
  std::set<std::string> run_again;
  for (const TestResult& test : later.reported.tests) {
    const auto [place, is_new] = places.emplace(test.id, tests.size());
    if (is_new) tests.emplace_back();
    if (tests[place->second].outcome != TestOutcome::kNotRun) continue;
    tests[place->second] = test;
    run_again.insert(test.id);
  }
  // A test that was cut short may have recorded some of its values already.
  std::erase_if(whole.reported.records,
                [&run_again](const Record& record) { return run_again.contains(record.test); });
  for (const Record& record : later.reported.records) {
    if (run_again.contains(record.test)) whole.reported.records.push_back(record);
  }
  append(whole.reported.skipped_tests, later.reported.skipped_tests);
  append(whole.reported.warnings, later.reported.warnings);
  whole.reported.checks += later.reported.checks;
  whole.usage.seconds += later.usage.seconds;
  whole.usage.peak_bytes = std::max(whole.usage.peak_bytes, later.usage.peak_bytes);
  if (whole.judgement.failure) name_failed_tests(tests, *whole.judgement.failure);
}

void name_failed_tests(const std::vector<TestResult>& tests, Failure& failure) {
  const auto blamed = std::ranges::find_if(tests, &TestResult::ended_the_run);
  if (blamed == tests.end()) return;
  if (failure.test.empty()) failure.test = blamed->id;
  failure.others.clear();
  failure.other_tests.clear();
  for (const TestResult& test : tests) {
    if (test.failures.empty() || test.id == failure.test) continue;
    const Failure& other = test.failures.front().failure;
    failure.others.push_back(other.chain.empty() ? Chain{{.message = other.message}} : other.chain);
    failure.other_tests.push_back(test.id);
  }
}

}  // namespace torchrepro
