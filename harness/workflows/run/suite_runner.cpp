#include "run/suite_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/files.hpp"
#include "judge/test_results.hpp"
#include "run/forking_runner.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// A suite in which every test crashes or hangs must still end. Each hang takes a whole timeout.
constexpr int kMostCrashesInARow = 50;
constexpr int kCrashesForAHang = 10;

Cell with_selection(Cell cell, TestSelection selection) {
  Case target = *cell.target;
  target.tests = std::move(selection);
  cell.target = share(std::move(target));
  return cell;
}

// Returns the test that ended the run, if any test is left to run after it.
const TestResult* test_that_cut_short(const Result& result) {
  const std::vector<TestResult>& tests = result.reported.tests;
  const auto blamed = std::ranges::find_if(tests, &TestResult::ended_the_run);
  if (blamed == tests.end() || !result.judgement.outcome) return nullptr;
  const bool some_are_left =
      blamed->is_group || std::ranges::count(tests, TestOutcome::kNotRun, &TestResult::outcome) > 0;
  return some_are_left ? &*blamed : nullptr;
}

Strings ids_of_tests(const Result& result) {
  Strings ids;
  for (const TestResult& test : result.reported.tests) ids.push_back(test.id);
  return ids;
}

Strings tests_that_ran(const Result& result) {
  Strings ids;
  for (const TestResult& test : result.reported.tests) {
    if (test.outcome != TestOutcome::kNotRun) ids.push_back(test.id);
  }
  return ids;
}

void move_logs(const Result& later, const Result& whole, const std::string& after,
               const fs::path& results) {
  const Strings& logs = later.provenance.logs;
  for (size_t rank = 0; rank < std::min(logs.size(), whole.provenance.logs.size()); ++rank) {
    append_to_file(results / whole.provenance.logs[rank],
                   fmt::format("\n[torchrepro started the suite again after {}]\n{}", after,
                               read_tail(results / logs[rank], 1U << 20U)));
  }
  std::error_code ignored;
  if (!logs.empty()) fs::remove_all((results / logs.front()).parent_path(), ignored);
}

}  // namespace

Result run_every_test(Executor& executor, const Cell& cell, const Attempt& attempt,
                      const RunSettings& settings, Status& status) {
  Result whole = run_once(executor, cell, attempt, settings);
  if (cell.target->traits.has_manifest || test_that_cut_short(whole) == nullptr) return whole;
  Attempt again = attempt;
  again.name += "rest";
  int crashes_in_a_row = 0;
  std::ptrdiff_t fewest_left = PTRDIFF_MAX;
  for (Result last = whole; interrupting_signal() == 0;) {
    const TestResult* const blamed = test_that_cut_short(last);
    if (blamed == nullptr) break;
    const auto left =
        std::ranges::count(whole.reported.tests, TestOutcome::kNotRun, &TestResult::outcome);
    if (left < fewest_left - 1) crashes_in_a_row = 0;
    if (left > 0) fewest_left = std::min(fewest_left, left);
    crashes_in_a_row += blamed->timed_out() ? kCrashesForAHang : 1;
    if (crashes_in_a_row >= kMostCrashesInARow) {
      whole.reported.caveats.emplace_back(
          "one test after another crashed or hung, so the rest were not run");
      break;
    }
    const std::string id = blamed->id;
    status.note(fmt::format("{} {} on torch {}; running the rest", id,
                            blamed->timed_out() ? "hung" : "crashed", cell.torch->label));
    TestSelection rest = cell.target->tests;
    rest.done = tests_that_ran(whole);
    if (rest.known.empty()) rest.known = ids_of_tests(whole);
    last = run_once(executor, with_selection(cell, rest), again, settings);
    move_logs(last, whole, id, settings.results);
    add_later_tests(last, whole);
    // A later process may find no test, if the file that crashed was the only one.
    if (last.judgement.verdict == Verdict::kError && !last.reported.tests.empty()) {
      whole.judgement.verdict = Verdict::kError;
      whole.judgement.reason = last.judgement.reason;
      whole.judgement.outcome.reset();
    }
  }
  return whole;
}

Cell with_only_tests(const Cell& cell, const Strings& ids, const Result& earlier) {
  return ids.empty() ? cell
                     : with_selection(
                           cell, {.only = ids, .known = ids_of_tests(earlier), .runs_all = true});
}

}  // namespace torchrepro
