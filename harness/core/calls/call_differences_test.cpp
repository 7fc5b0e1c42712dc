#include "calls/call_differences.hpp"

#include "calls/allowance.hpp"
#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

constexpr double kFloat32Eps = 1.2e-7;
constexpr double kBfloat16Eps = 7.8e-3;

bool exceeds_its_allowance(PartDistance part, double eps = kFloat32Eps) {
  part.name = "output 0";
  part.scale = 1;
  part.eps = eps;
  return allowance_of(part, {.eps = eps, .parts = {part}}).is_exceeded();
}

TEST(CallAllowance, FollowsTheCallsOwnDistanceFromFloat64) {
  EXPECT_FALSE(exceeds_its_allowance({.size = 1e-3, .error = 5e-4}));
  EXPECT_TRUE(exceeds_its_allowance({.size = 1e-3, .error = 1e-7}));
  EXPECT_FALSE(exceeds_its_allowance({.size = 1e-3, .error = 1e-7, .noise = 5e-4}));
  EXPECT_TRUE(exceeds_its_allowance({.size = 1}, 0));
}

TEST(CallAllowance, AnotherOrderOfSumsIsRoundingAndAnotherFormulaIsNot) {
  EXPECT_FALSE(exceeds_its_allowance({.size = 5e-6, .error = 0, .exact_size = 1e-15}));
  EXPECT_TRUE(exceeds_its_allowance({.size = 5e-6, .error = 0, .exact_size = 5e-6}));
  EXPECT_FALSE(exceeds_its_allowance({.size = 0.01, .error = 4e-3, .exact_size = 0}, kBfloat16Eps));
  EXPECT_TRUE(
      exceeds_its_allowance({.size = 0.01, .error = 4e-3, .exact_size = 0.01}, kBfloat16Eps));
}

class CallDifferences : public testing::Test {
 protected:
  CallDifferences() {
    logs.second.emplace();
    logs.repeat_first = [this] { return logs.first; };
    findings.first.name = "old";
    findings.second.name = "new";
    findings.first.run.judgement.outcome = findings.second.run.judgement.outcome = Outcome::kPassed;
  }

  // Adds a call that replays alike, and that gave `value` in this run.
  SeenCall& add(RecordedRun& run, const std::string& name, double value = 1) {
    const std::string sample = name + ".0";
    logs.first_replay[sample] = logs.second_replay[sample] = {};
    return run.calls.emplace_back(SeenCall{.site = {.call = name},
                                           .sample = sample,
                                           .glimpse = {value},
                                           .eps = kFloat32Eps,
                                           .is_first = true});
  }
  RecordedRun& second() { return logs.second.value(); }

  int status() {
    find_call_differences(logs, findings);
    return findings.exit_status();
  }

  CallLogs logs;
  DiffFindings findings;
};

TEST_F(CallDifferences, ACallThatOnlyOneVersionMakesIsBlamedIfTheValuesPartAfterIt) {
  add(logs.first, "sum", 1);
  add(second(), "mul");
  add(second(), "sum", 1.01);
  ASSERT_EQ(status(), kExitRed);
  EXPECT_EQ(findings.differences.at(0).site.call, "mul");
  EXPECT_EQ(findings.changed_sequence.at(0).text, "new");
}

TEST_F(CallDifferences, NoCallIsBlamedForValuesThatVaryOnOneVersionOrDriftApartLater) {
  add(logs.first, "sum", 1);
  add(second(), "to");
  add(second(), "sum", 2);
  logs.first.calls[0].is_first = false;
  EXPECT_EQ(status(), 0);
  logs.first.calls[0].is_first = true;
  logs.repeat_first = [this] { return second(); };
  EXPECT_EQ(status(), 0);
  EXPECT_EQ(findings.notes.size(), 2);
}

TEST_F(CallDifferences, ValuesThatPartWithNoCallToBlameAreOnlyNoted) {
  add(logs.first, "randn", 1);
  add(second(), "randn", 2);
  EXPECT_EQ(status(), 0);
  EXPECT_THAT(findings.notes, ElementsAre(HasSubstr("first differ at randn")));
}

TEST_F(CallDifferences, AnErrorCountsOnlyIfTheSecondVersionMakesTheCall) {
  add(logs.first, "avoided");
  add(logs.first, "made");
  add(second(), "made");
  logs.second_replay["avoided.0"].error = logs.second_replay["made.0"].error = "TypeError";
  ASSERT_EQ(status(), kExitRed);
  ASSERT_EQ(findings.differences.size(), 1);
  EXPECT_EQ(findings.differences[0].site.call, "made");
  EXPECT_EQ(findings.not_replayed.at(0).site.call, "avoided");
}

TEST_F(CallDifferences, ARegionDiffersIfItStraysFromEagerOnOneVersion) {
  for (const auto& [run, size] : {std::pair(&logs.first, 1e-7), {&second(), 0.01}}) {
    SeenCall& region = add(*run, "torch.compile(f)");
    region.is_region = true;
    region.parts = {{.name = "output 0", .size = size, .scale = 1, .eps = kFloat32Eps, .error = 0}};
  }
  ASSERT_EQ(status(), kExitRed);
  EXPECT_THAT(findings.differences.at(0).detail, HasSubstr("eager mode on new"));
}

TEST_F(CallDifferences, NothingReplayedIsNoAnswer) {
  add(logs.first, "scripted").problem = "it is compiled by TorchScript";
  EXPECT_EQ(status(), kExitNothingCompared);
}

}  // namespace
}  // namespace torchrepro
