// Properties of the search, over made-up histories. Every random choice is seeded.

#include "search/search.hpp"

#include <bit>
#include <numeric>
#include <random>
#include <set>

#include "fakes/test_support.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

struct History : ProbeRunner {
  History(size_t length, size_t first_bad_one, unsigned seed)
      : first_bad(first_bad_one), candidates(length), random(seed) {
    std::iota(candidates.begin(), candidates.end(), 0);
    for (size_t i = 0; i < length; ++i) costs.push_back(static_cast<int>(random() % 4));
  }

  Answer run(size_t candidate, int number) override {
    EXPECT_EQ(number, runs[candidate]++);
    add_once(order, candidate);
    if (unusable.contains(candidate)) return Answer::kUnusable;
    const bool fails = candidate >= first_bad && std::bernoulli_distribution(rate)(random);
    return fails ? Answer::kBad : Answer::kGood;
  }
  int runs_so_far(size_t /*candidate*/) override { return 0; }
  int cost(size_t candidate) override { return costs[candidate]; }
  void expect(size_t now, const CandidateOrder& next) override { foreseen.try_emplace(now, next); }
  void answered(size_t /*candidate*/, const ProbeCounts& /*tally*/) override {}

  size_t first_bad;
  double rate = 1;
  CandidateOrder candidates;
  std::mt19937 random;
  std::vector<int> costs;
  std::set<size_t> unusable;
  std::map<size_t, int> runs;
  CandidateOrder order;
  std::map<size_t, CandidateOrder> foreseen;
};

TEST(Search, FindsEveryBoundaryWithinTheBudgetWhateverIsCheap) {
  for (size_t length = 2; length <= 70; ++length) {
    for (size_t first_bad = 1; first_bad < length; ++first_bad) {
      History history(length, first_bad, (length * 100) + first_bad);
      const Boundary found = Search(history, {}).narrow(history.candidates);
      ASSERT_EQ(found.last_good, first_bad - 1);
      ASSERT_EQ(found.first_bad, first_bad);
      ASSERT_LE(history.order.size(), std::bit_width(length - 1) + 2) << length;
    }
  }
}

TEST(Search, EachProbeWasForeseenDuringTheOneBefore) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    History history(40, 1 + (seed % 39), seed);
    Search search(history, {});
    const std::optional<size_t> first = search.first_pick(history.candidates);
    search.narrow(history.candidates);
    EXPECT_EQ(history.order.at(2), first);
    for (size_t i = 3; i < history.order.size(); ++i) {
      ASSERT_THAT(history.foreseen.at(history.order[i - 1]), testing::Contains(history.order[i]));
    }
  }
}

TEST(Search, AnInstallIsAvoidedWhereThatCostsNoProbe) {
  History history(7, 6, 0);
  history.costs = {1, 1, 1, 3, 1, 1, 1};
  Search(history, {}).narrow(history.candidates);
  EXPECT_THAT(history.order, ElementsAre(6, 0, 2, 4, 5));
}

TEST(Search, StepsRoundUnusableVersionsToTheTightestBoundary) {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    const size_t length = 2 + (seed % 37);
    History history(length, 1 + ((seed / 37) % (length - 1)), seed);
    std::bernoulli_distribution is_unusable(0.1 * (seed % 10));
    for (size_t i = 0; i + 1 < length; ++i) {  // The good end may be unusable too.
      if (is_unusable(history.random)) history.unusable.insert(i);
    }
    Boundary tightest{.first_bad = history.first_bad};
    while (history.unusable.contains(tightest.first_bad)) ++tightest.first_bad;
    for (size_t i = 0; i < history.first_bad; ++i) {
      if (!history.unusable.contains(i)) tightest.last_good = i;
    }
    const Boundary found = Search(history, {}).narrow(history.candidates);
    ASSERT_EQ(found.last_good, tightest.last_good) << seed;
    ASSERT_EQ(found.first_bad, tightest.first_bad) << seed;
  }
}

TEST(Search, AnUnusableStretchAwayFromTheBoundaryIsNotWalked) {
  History history(101, 5, 0);
  for (size_t i = 30; i < 70; ++i) history.unusable.insert(i);
  EXPECT_EQ(Search(history, {}).narrow(history.candidates).first_bad, 5U);
  EXPECT_LT(history.order.size(), 16U);
}

TEST(Search, ALaterStageProbesNothingTwice) {
  History history(9, 5, 0);
  Search search(history, {.repeat = 1});
  EXPECT_EQ(search.narrow({0, 4, 8}).first_bad, 2U);
  EXPECT_EQ(search.narrow({0, 4, 5, 6, 7, 8}).first_bad, 2U);
  EXPECT_THAT(history.runs, testing::Each(testing::Pair(testing::_, 1)));
}

struct Score {
  int wrong = 0;
  double doubt = 0;  // This is how many searches are wrong by their own estimate.
};

constexpr int kSearches = 1000;

Score score_at(double rate, RetryPolicy retry_policy) {
  Score score;
  for (unsigned seed = 0; seed < kSearches; ++seed) {
    History history(12, 1 + (seed % 11), seed);
    history.rate = rate;
    if (const size_t gap = 1 + (seed % 23); gap + 1 < history.first_bad) history.unusable = {gap};
    Search search(history, retry_policy);
    const Boundary found = search.narrow(history.candidates);
    score.wrong += found.first_bad != history.first_bad ? 1 : 0;
    if (!search.is_flaky()) continue;
    const double confidence = search.confidence(history.candidates, found.last_good.value());
    if (retry_policy.repeat == 0 && history.runs.at(*found.last_good) < kMostPasses) {
      EXPECT_GE(confidence, retry_policy.confidence);
    }
    score.doubt += 1 - confidence;
  }
  return score;
}

TEST(Search, AFlakyFailureIsLocatedAsOftenAsPromised) {
  for (const double rate : {0.1, 0.3, 0.5, 0.7, 0.9, 0.97}) {
    EXPECT_LE(score_at(rate, {}).wrong, kSearches / 100) << rate;
  }
}

TEST(Search, WithTooFewRepeatsTheStatedConfidenceIsAsLowAsItShouldBe) {
  const Score score = score_at(0.4, {.repeat = 3});
  EXPECT_GT(score.wrong, kSearches / 10);
  EXPECT_NEAR(score.doubt, score.wrong, 0.4 * score.wrong);
}

TEST(Search, AGoodEndThatWasOnlyLuckyGivesNoBoundary) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    History history(6, 0, seed);
    history.rate = 0.3;
    EXPECT_FALSE(Search(history, {.confidence = 0.9999}).narrow(history.candidates).last_good)
        << seed;
  }
}

TEST(Flakiness, AgreeWithTheBetaIntegral) {
  // The closed form is B(f + 1, s + 1 + k) / B(f + 1, s + 1).
  EXPECT_NEAR(chance_of_missing({.failures = 4}, 2), 1.0 / 21, 1e-12);
  EXPECT_NEAR(chance_of_missing({.failures = 10, .passes = 10}, 5),
              std::beta(11, 16) / std::beta(11, 11), 1e-12);
  EXPECT_EQ(passes_needed({.failures = 4}, 0.05, 100), 2);
  EXPECT_NEAR(confidence_in({.failures = 4}, {1, 0, 1}), 1 / (1 + (2.0 / 6) + (1.0 / 21)), 1e-12);
}

}  // namespace
}  // namespace torchrepro
