#include "search/candidates.hpp"

#include "envs/parse_request.hpp"
#include "fakes/fake_version_index.hpp"
#include "fakes/test_support.hpp"
#include "search/confirm.hpp"

namespace torchrepro {
namespace {

Version v(const char* text) { return Version::parse(text).value(); }

std::string names(const Choices& choices) {
  Strings words;
  for (const ResolvedTorch& each : choices)
    words.push_back(name_of(each.source) + ":" + each.label);
  return join(words, " ");
}

struct Stages : testing::Test, FakeVersionIndex {
  Candidates between(const char* good, const char* bad, const char* limits = nullptr) {
    return {*this, parse_requests({good}).front(), parse_requests({bad}).front(),
            limits != nullptr ? parse_requests({limits}) : std::vector<TorchRequest>(),
            [](const ResolvedTorch&) { return v("2.9.0a0"); }};
  }
};

TEST_F(Stages, MinorReleasesComeFirstAndThenTheirPatches) {
  Candidates all = between("2.7.0", "2.11");
  EXPECT_EQ(names(all.first_stage()),
            "conda:2.7.0 conda:2.7.1 pip:2.8.1 pip:2.9.0 conda:2.10.0 pip:2.11.0");
  EXPECT_FALSE(all.good_is_newer());
  EXPECT_EQ(names(all.patches_between(v("2.7.1"), v("2.8.1"))), "conda:2.8.0");
  EXPECT_EQ(names(all.nightlies_between(v("2.10.0"), v("2.11.0"))),
            "nightly:2.11.0.dev20260101 nightly:2.11.0.dev20260104");
  EXPECT_TRUE(between("2.10", "2.6").good_is_newer());
}

TEST_F(Stages, AListIsAllThatIsTriedAndNeedsNoNetwork) {
  present[Source::kConda] = versions("2.6.0 2.7.1 2.8.0 2.10.0");
  Candidates listed = between("2.7", "2.10", "2.10.0,2.6.0,2.8.0,2.7.1");
  EXPECT_EQ(names(listed.first_stage()), "conda:2.7.1 conda:2.8.0 conda:2.10.0");
  EXPECT_THAT(listed.patches_between(v("2.7.1"), v("2.10.0")), IsEmpty());
  EXPECT_THAT(listed.releases_between(v("2.10.0"), v("2.12.1")), ElementsAre("2.11", "2.12.0"));
  EXPECT_EQ(questions, 0);
}

TEST_F(Stages, OneSourceIsKeptTo) {
  EXPECT_EQ(names(between("conda:2.7", "conda:2.10").first_stage()),
            "conda:2.7.1 conda:2.8.0 conda:2.10.0");
  EXPECT_EQ(names(between("2.7", "2.9", "pip:all").first_stage()), "pip:2.7.1 pip:2.8.1 pip:2.9.0");
}

TEST_F(Stages, AnOwnBuildTakesItsPlaceByVersion) {
  EXPECT_EQ(names(between("2.7", "/").first_stage()), "conda:2.7.1 pip:2.8.1 path:/");
}

TEST_F(Stages, AMissedNightMovesAnEndOutwardsAndAnExpiredOneInwards) {
  const Candidates missed = between("nightly:2026-01-02", "nightly:2026-01-03");
  EXPECT_EQ(names(missed.first_stage()), "nightly:2.11.0.dev20260101 nightly:2.11.0.dev20260104");
  EXPECT_THAT(missed.warnings().at(0), HasSubstr("nightly:2026-01-02 is not available"));
  EXPECT_EQ(between("nightly:2026-01-02", "2.11").first_stage().front().label,
            "2.11.0.dev20260101");
  EXPECT_EQ(between("nightly:2026-01-02", "2.10").first_stage().back().label, "2.11.0.dev20260104");
  EXPECT_EQ(between("nightly:2025-06-01", "nightly:latest").first_stage().size(), 3U);
}

TEST_F(Stages, EndsThatCannotBeSearchedAreRefused) {
  EXPECT_THAT(error_message_of([&] { between("2.7", "2.7.1"); }), HasSubstr("are both 2.7.1"));
  EXPECT_THAT(error_message_of<Error>([&] { between("2.7", "2.99"); }),
              HasSubstr("2.99 cannot be installed"));
}

Probe side(const char* torch, const char* source, const char* python,
           Answer answer = Answer::kGood) {
  Probe probe{
      .result = {.key = {.torch = torch}, .environment = {.source = source, .python = python}}};
  probe.tally.count(answer);
  return probe;
}

TEST_F(Stages, ABoundaryBetweenSourcesIsConfirmedOrConfounded) {
  const BoundaryReport mixed{.last_good = side("2.10.0", "conda", "3.12.1"),
                             .first_bad = side("2.11.0", "pip", "3.12.1")};
  const auto concluded = [&](const char* limits, std::optional<Answer> builds_answer) {
    Candidates candidates = between("2.10", "2.11", limits);
    const Confirmation plan =
        plan_confirmation(mixed.last_good.result, mixed.first_bad.result, candidates, {});
    EXPECT_EQ(plan.builds.empty() ? "" : names({plan.builds[0].choice}),
              builds_answer ? "pip:2.10.0" : "");
    BoundaryReport boundary = mixed;
    conclude_confirmation(plan,
                          builds_answer ? std::vector{side("2.10.0", "pip", "", *builds_answer)}
                                        : std::vector<Probe>(),
                          boundary);
    return boundary.confirmed + "|" + boundary.confounded;
  };
  EXPECT_EQ(concluded("all", Answer::kGood), "with pip builds on both sides|");
  EXPECT_THAT(concluded("all", Answer::kBad),
              testing::StartsWith("|with pip builds, 2.10.0 is bad"));
  EXPECT_THAT(concluded("all", Answer::kUnusable),
              testing::StartsWith("|the two builds come from different sources"));
  EXPECT_THAT(concluded("conda:2.10.0,pip:2.11.0", std::nullopt),
              testing::StartsWith("|the two builds"));
}

TEST_F(Stages, PythonIsHeldConstantWhereBuildsAllow) {
  Candidates candidates = between("2.8.0", "2.10.0");
  const auto builds_with = [&](const Strings& shared) {
    Strings builds;
    for (const ConfirmationBuild& build :
         plan_confirmation(side("2.8.0", "conda", "3.12.1").result,
                           side("2.10.0", "conda", "3.11.9").result, candidates,
                           [&](const Version&, const Version&) { return shared; })
             .builds) {
      builds.push_back(build.choice.label + " " + build.choice.python + " " +
                       name_of(build.expected));
    }
    return builds;
  };
  EXPECT_THAT(builds_with({"3.13", "3.11"}), ElementsAre("2.8.0 3.11 good"));
  EXPECT_THAT(builds_with({"3.13"}), ElementsAre("2.8.0 3.13 good", "2.10.0 3.13 bad"));
  EXPECT_THAT(builds_with({}), IsEmpty());
}

}  // namespace
}  // namespace torchrepro
