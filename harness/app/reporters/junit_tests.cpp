#include "reporters/junit_tests.hpp"

#include <fmt/format.h>

#include "judge/failure_signature.hpp"
#include "reporters/cause_report.hpp"
#include "reporters/cell_detail.hpp"
#include "reporters/known_failure.hpp"

namespace torchrepro {
namespace {

using State = JunitTest::State;

std::string detail_of(const TestResult& test) {
  std::string text;
  for (const TestFailure& each : test.failures)
    text +=
        (each.subtest.empty() ? "" : "\nSubtest " + each.subtest) + render_failure(each.failure);
  return text;
}

JunitTest entry_for(const TestChange& test, const std::string& suite) {
  JunitTest entry{.suite = suite,
                  .name = test.id(),
                  .seconds = test.after.seconds,
                  .type = name_of(test.effect),
                  .detail = detail_of(test.after)};
  if (test.is_red) {
    entry.state = State::kFailed;
  } else if (test.after.outcome != TestOutcome::kPassed || test.effect == Effect::kFlaky) {
    entry.state = State::kSkipped;
  }
  std::string why = test.note.empty() ? test.after.reason : test.note;
  if (!test.after.failures.empty() && test.effect != Effect::kFlaky)
    why = FailureSignature(test.failure.value_or(test.after.failures.back())).text();
  entry.message = fmt::format("{}{} ({} to {}){}", entry.type, test.is_accepted ? ", accepted" : "",
                              name_of(test.before.outcome), name_of(test.after.outcome),
                              why.empty() ? "" : ": " + why);
  return entry;
}

JunitTest entry_for(const FailureCause& cause, const UpgradeReport& report, bool is_red) {
  std::string detail = render_place_and_example(cause, 0);
  for (const std::string& line :
       {blame_sentence(cause.blame, report.name_of_side(kOldTorch)), boundary_sentence(cause)})
    detail += line.empty() ? "" : line + "\n";
  for (const KnownFailure& known : report.matching_cases(cause))
    detail += "It matches " + heading_of(*known.target, {}) + "\n" + render_fix(*known.target);
  return {.suite = "causes",
          .name = cause.signature,
          .state = is_red ? State::kFailed : State::kSkipped,
          .type = "cause",
          .message = count_of(cause.tests.size(), "test") + ": " + cause.signature,
          .detail = detail + "\n" + join(cause.tests, "\n")};
}

}  // namespace

std::vector<JunitTest> junit_tests_of(const Result& result, const std::string& suite) {
  std::vector<JunitTest> entries;
  for (const TestResult& test : result.reported.tests) {
    JunitTest& entry = entries.emplace_back(JunitTest{
        .suite = suite, .name = test.id, .seconds = test.seconds, .message = test.reason});
    if (test.outcome != TestOutcome::kPassed) entry.state = State::kSkipped;
    if (test.failures.empty()) continue;
    entry.state = State::kFailed;
    entry.type = name_of(test.failures.back().outcome);
    entry.message = FailureSignature(test.failures.back()).text();
    entry.detail = detail_of(test);
  }
  return entries;
}

std::vector<JunitTest> junit_tests_of(const UpgradeReport& report) {
  std::vector<JunitTest> entries;
  std::set<size_t> red_causes;
  for (const TargetChanges& target : report.findings->targets) {
    const CellKey& key = report.after(target.row).key;
    const std::string suite =
        fmt::format("{}, from {} to {}, {}, {}", trim(key.case_name + " " + key.variant),
                    report.name_of_side(kOldTorch), report.name_of_side(kNewTorch), key.device,
                    count_of(key.ranks, "rank"));
    for (const TestChange& test : target.tests) {
      if (test.id() != kWholeTarget) entries.push_back(entry_for(test, suite));
      if (test.cause && test.is_red) red_causes.insert(*test.cause);
      if (test.is_red) red_causes.insert(test.other_causes.begin(), test.other_causes.end());
    }
    for (const ChangedValue& value : target.values) {
      const ValueDifference& difference = value.difference;
      entries.push_back({.suite = suite,
                         .name = trim("value " + difference.name + " " + difference.test),
                         .state = value.is_red ? State::kFailed : State::kSkipped,
                         .type = name_of(Effect::kChangesValues),
                         .message = (difference.is_noise ? "it varies from run to run: " : "") +
                                    difference.describe()});
    }
  }
  // The cell of a script already has its failure.
  for (size_t index = 0; const FailureCause& cause : report.findings->causes) {
    if (!cause.tests.empty())
      entries.push_back(entry_for(cause, report, red_causes.contains(index)));
    ++index;
  }
  return entries;
}

}  // namespace torchrepro
