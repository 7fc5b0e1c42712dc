#include "judge/agreement.hpp"

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

Result pass(Verdict verdict = Verdict::kPassed) {
  return {.judgement = {.outcome = Outcome::kPassed, .verdict = verdict}};
}

Result failure(const std::string& type, Verdict verdict = Verdict::kRegressed) {
  return {.judgement = {.outcome = Outcome::kFailed,
                        .verdict = verdict,
                        .failure = Failure{.type = type, .rank = 0}}};
}

Result of_repeats(const std::vector<Result>& runs) {
  Repeats repeats;
  for (const Result& run : runs) repeats.add(run);
  return repeats.result();
}

TEST(Agreement, ARedVerdictStandsOnlyIfANewProcessEndsInTheSameWay) {
  EXPECT_TRUE(confirmed(failure("KeyError"), failure("KeyError")).provenance.confirmed);
  for (const Result& other :
       {pass(), failure("OSError"), failure("KeyError", Verdict::kReproduced)}) {
    const Result result = confirmed(failure("KeyError"), other);
    EXPECT_EQ(result.judgement.verdict, Verdict::kFlaky);
    EXPECT_EQ(result.counts.runs, 2);
    EXPECT_THAT(result.judgement.reason, HasSubstr("forked: regressed, with KeyError"));
  }
}

TEST(Agreement, ANewProcessThatIsStillImportingConfirmsNoHang) {
  const auto hang = [](const char* file) {
    return Result{
        .judgement = {.outcome = Outcome::kTimedOut,
                      .verdict = Verdict::kRegressed,
                      .failure = Failure{.stack = {{.file = file, .function = "<module>"}}}}};
  };
  EXPECT_TRUE(confirmed(hang("case.py"), hang("case.py")).provenance.confirmed);
  EXPECT_FALSE(confirmed(hang("case.py"), hang("/x/torch/__init__.py")).provenance.confirmed);
}

TEST(Agreement, AnErrorNeitherConfirmsNorContradicts) {
  EXPECT_EQ(confirmed({.judgement = {.verdict = Verdict::kError}}, pass()).judgement.verdict,
            Verdict::kPassed);
  EXPECT_EQ(confirmed(failure("KeyError"), {.judgement = {.reason = "full"}}).judgement.reason,
            "full");
}

TEST(Agreement, RepeatsThatDisagreeAreFlakyAndShowAFailure) {
  const Result result = of_repeats({pass(), failure("KeyError"), pass(), pass()});
  EXPECT_EQ(result.judgement.verdict, Verdict::kFlaky);
  EXPECT_EQ(result.judgement.failure.value().type, "KeyError");
  EXPECT_THAT(result.judgement.reason, HasSubstr("1 of 4 runs (25%): 3 passed, 1 regressed"));
  EXPECT_TRUE(of_repeats({pass(Verdict::kNotReproduced), failure("E", Verdict::kReproduced)})
                  .judgement.failure);
}

TEST(Agreement, AnErrorAmongRepeatsIsNoFlakinessAndHidesNone) {
  EXPECT_EQ(of_repeats({pass(), pass()}).judgement.verdict, Verdict::kPassed);
  EXPECT_EQ(of_repeats({pass(), {.judgement = {.verdict = Verdict::kError}}}).judgement.verdict,
            Verdict::kError);
  EXPECT_THAT(of_repeats({pass(), {.judgement = {.verdict = Verdict::kError}}, failure("E")})
                  .judgement.reason,
              HasSubstr("1 of 2 runs (50%)"));
}

}  // namespace
}  // namespace torchrepro
