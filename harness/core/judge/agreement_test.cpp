#include "judge/agreement.hpp"

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

Result pass(Verdict verdict = Verdict::kPassed) {
  return {.outcome = Outcome::kPassed, .verdict = verdict};
}

Result failure(const std::string& type, Verdict verdict = Verdict::kRegressed) {
  return {
      .outcome = Outcome::kFailed, .verdict = verdict, .failure = Failure{.type = type, .rank = 0}};
}

Result of_repeats(const std::vector<Result>& runs) {
  Repeats repeats;
  for (const Result& run : runs) repeats.add(run);
  return repeats.result();
}

TEST(Agreement, ARedVerdictStandsOnlyIfANewProcessEndsInTheSameWay) {
  EXPECT_TRUE(confirmed(failure("KeyError"), failure("KeyError")).confirmed);
  for (const Result& other :
       {pass(), failure("OSError"), failure("KeyError", Verdict::kReproduced)}) {
    const Result result = confirmed(failure("KeyError"), other);
    EXPECT_EQ(result.verdict, Verdict::kError);
    EXPECT_FALSE(result.outcome);
    EXPECT_THAT(result.reason, HasSubstr("forked: regressed, with KeyError"));
  }
}

TEST(Agreement, ANewProcessThatIsStillImportingConfirmsNoHang) {
  const auto hang = [](const char* file) {
    return Result{.outcome = Outcome::kTimedOut,
                  .verdict = Verdict::kRegressed,
                  .failure = Failure{.stack = {{.file = file, .function = "<module>"}}}};
  };
  EXPECT_TRUE(confirmed(hang("case.py"), hang("case.py")).confirmed);
  EXPECT_FALSE(confirmed(hang("case.py"), hang("/x/torch/__init__.py")).confirmed);
}

TEST(Agreement, AnErrorNeitherConfirmsNorContradicts) {
  EXPECT_EQ(confirmed({.verdict = Verdict::kError}, pass()).verdict, Verdict::kPassed);
  EXPECT_EQ(confirmed(failure("KeyError"), {.reason = "full"}).reason, "full");
}

TEST(Agreement, RepeatsThatDisagreeAreFlakyAndShowAFailure) {
  const Result result = of_repeats({pass(), failure("KeyError"), pass(), pass()});
  EXPECT_EQ(result.verdict, Verdict::kFlaky);
  EXPECT_EQ(result.failure.value().type, "KeyError");
  EXPECT_THAT(result.reason, HasSubstr("1 of 4 runs (25%): 3 passed, 1 regressed"));
  EXPECT_TRUE(
      of_repeats({pass(Verdict::kNotReproduced), failure("E", Verdict::kReproduced)}).failure);
}

TEST(Agreement, AnErrorAmongRepeatsIsNoFlakinessAndHidesNone) {
  EXPECT_EQ(of_repeats({pass(), pass()}).verdict, Verdict::kPassed);
  EXPECT_EQ(of_repeats({pass(), {.verdict = Verdict::kError}}).verdict, Verdict::kError);
  EXPECT_THAT(of_repeats({pass(), {.verdict = Verdict::kError}, failure("E")}).reason,
              HasSubstr("1 of 2 runs (50%)"));
}

}  // namespace
}  // namespace torchrepro
