#include "impact/test_changes.hpp"

#include "fakes/test_support.hpp"
#include "impact/gate.hpp"

namespace torchrepro {
namespace {

// The codes are: p passes, s is skipped, - is not run, E and F fail in two ways, and T times out.
TestResult test_that_ends(char code, const std::string& id) {
  TestResult test{.id = id};
  if (code == 'p' || code == 's')
    test.outcome = code == 'p' ? TestOutcome::kPassed : TestOutcome::kSkipped;
  if (code != 'E' && code != 'F' && code != 'T') return test;
  test.outcome = TestOutcome::kFailed;
  test.failures = {{.outcome = code == 'T' ? Outcome::kTimedOut : Outcome::kFailed,
                    .failure = {.chain = {{.type = std::string(1, code), .message = "it broke"}}}}};
  return test;
}

Result suite_with(std::vector<TestResult> tests) {
  Result result{.key = {.case_name = "pytest"},
                .judgement = {.outcome = Outcome::kPassed, .verdict = Verdict::kPassed}};
  result.reported.tests = std::move(tests);
  return result;
}

TEST(TestChanges, EachPairOfOutcomesHasItsEffect) {
  const std::vector<std::pair<std::string, std::string>> table = {
      {"pp", "unaffected"},     {"pE", "starts-failing"},    {"sE", "starts-failing"},
      {"pT", "starts-failing"}, {"ps", "stops-running"},     {"p-", "stops-running"},
      {"EE", "still-fails"},    {"EF", "fails-differently"}, {"Ep", "stops-failing"},
      {"Es", "not-compared"},   {"TT", "not-compared"},      {"-E", "not-compared"},
      {"ss", "not-compared"}};
  for (const auto& [codes, effect] : table) {
    const std::vector<TestChange> changes = compare_tests(
        suite_with({test_that_ends(codes[0], "t")}), suite_with({test_that_ends(codes[1], "t")}));
    ASSERT_EQ(changes.size(), 1U) << codes;
    EXPECT_EQ(name_of(changes[0].effect), effect) << codes;
  }
}

TEST(TestChanges, AnAddressOrARandomNumberInAnIdMakesNoNewTestButAnotherWordDoes) {
  const std::vector<TestChange> changes = compare_tests(
      suite_with({test_that_ends('p', "t[<f at 0x7f01>-16]"), test_that_ends('p', "t[relu]")}),
      suite_with({test_that_ends('p', "t[<f at 0x7e22>-32]"), test_that_ends('p', "t[gelu]")}));
  ASSERT_EQ(changes.size(), 3U);
  EXPECT_EQ(changes[0].effect, Effect::kUnaffected);
  EXPECT_EQ(changes[1].effect, Effect::kStopsRunning);
}

TEST(UpgradeGate, AnAcceptedNameCoversItsOwnTestsAndNoOthers) {
  const auto accepts = [](const std::string& name) {
    const std::string id = "tests/test_a.py::test_step[big]";
    const Matrix matrix{
        .results = {suite_with({test_that_ends('p', id)}), suite_with({test_that_ends('E', id)})},
        .columns = 2};
    UpgradeFindings findings{.targets = {compare_row(matrix, 0, {}).value()}};
    apply_gate({.accepted = {{.name = name}}}, {}, matrix, findings);
    return findings.status != kExitRed;
  };
  for (const char* name : {"tests", "tests/", "tests/test_a.py", "tests/test_a.py::test_step",
                           "tests/test_a.py::test_step[big]", "*::test_s*"})
    EXPECT_TRUE(accepts(name)) << name;
  for (const char* name : {"test", "tests/test_a.py::test_st", "test_step",
                           "tests/test_a.py::test_step[b]", "tests/test_a.py::test_step[gib]"})
    EXPECT_FALSE(accepts(name)) << name;
}

}  // namespace
}  // namespace torchrepro
