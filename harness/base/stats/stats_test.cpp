// Every sample here comes from a seeded generator, and none from a clock.

#include <cmath>
#include <random>

#include "calibration/other_rules.hpp"
#include "fakes/test_support.hpp"
#include "stats/interval.hpp"
#include "stats/levels.hpp"

namespace torchrepro {
namespace {

double five_per_cent(double /*level*/) { return 0.05; }

class Statistics : public testing::Test {
 protected:
  double normal() { return std::normal_distribution<double>()(random_); }
  bool chance(double p) { return std::bernoulli_distribution(p)(random_); }

  // Counts how many of 1,000 intervals ever miss zero, when checked after each of 40 samples.
  static int misses_of(const std::function<double()>& noise) {
    int misses = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      bool missed = false;
      for (Numbers samples; samples.size() < 40 && !missed;) {
        samples.push_back(noise());
        const Estimate estimate = estimate_mean(samples, 0.05);
        missed = estimate.low > 0 || estimate.high < 0;
      }
      misses += missed ? 1 : 0;
    }
    return misses;
  }

  // Returns a history that has a spike on one night in twenty.
  Numbers nights(size_t count, double deviation, size_t shift_at = 0, double shift = 0) {
    Numbers history;
    while (history.size() < count) {
      const double level = history.size() >= shift_at ? shift : 0;
      history.push_back(level + (deviation * normal()) + (chance(0.05) ? 0.5 : 0));
    }
    return history;
  }

 private:
  std::mt19937 random_{2026};  // NOLINT(bugprone-random-generator-seed): the tests must repeat
};

TEST_F(Statistics, SummariesIgnoreOutliers) {
  EXPECT_EQ(median({9, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 2, 900}), 3);
  EXPECT_EQ(midmean({900, 1, 2, 3, 7, 4, 5, -900}), 3.5);
}

TEST_F(Statistics, TheIntervalEndsWhereTheLikelihoodRatioReachesOneOverAlpha) {
  const Numbers samples = {0.3, -0.1, 0.25, 0.4, 0.05, 0.2, 0.1};
  const double bound = estimate_mean(samples, 0.01).low;
  double sum = 0;
  double squares = 0;
  for (const double sample : samples) {
    sum += sample - bound;
    squares += (sample - bound) * (sample - bound);
  }
  EXPECT_NEAR(std::sqrt(0.1 / 7.1) * std::pow(1 - (sum * sum / (7.1 * squares)), -3.5), 100, 1e-6);
}

TEST_F(Statistics, TheIntervalHoldsHoweverOftenItIsLookedAt) {
  EXPECT_THAT(misses_of([this] { return normal(); }), AllOf(testing::Gt(10), testing::Le(50)));
}

TEST_F(Statistics, TheIntervalHoldsWithHeavyTailsAndWithProcessesOfTwoKinds) {
  EXPECT_LE(misses_of([this] { return normal() / normal(); }), 50);
  const auto process = [this] { return (chance(0.5) ? 1 : 0) + (0.05 * normal()); };
  EXPECT_LE(misses_of([&] { return process() - process(); }), 50);
}

TEST_F(Statistics, FewSamplesDecideNothingHoweverWellTheyAgree) {
  EXPECT_EQ(decide(estimate_mean({1, 1, 1, 1}, 0.05), 0.03), Change::kInconclusive);
  EXPECT_EQ(decide(estimate_mean({1, 1, 1, 1, 1}, 0.05), 0.03), Change::kUp);
  EXPECT_EQ(decide(estimate_mean({0, 0, 0, 0, 0}, 1e-9), 0.03), Change::kInconclusive);
}

TEST_F(Statistics, SameNeedsAsMuchEvidenceAsAChange) {
  const auto verdict = [](double value, double radius) {
    return decide({.value = value, .low = value - radius, .high = value + radius}, 0.03);
  };
  EXPECT_EQ(verdict(0.01, 0.019), Change::kSame);
  EXPECT_EQ(verdict(0.02, 0.001), Change::kSame);
  EXPECT_EQ(verdict(0, 0.04), Change::kInconclusive);
  EXPECT_EQ(verdict(0.5, 0.6), Change::kInconclusive);
  EXPECT_EQ(verdict(0.05, 0.045), Change::kInconclusive);
  EXPECT_EQ(verdict(0.05, 0.035), Change::kUp);
  EXPECT_EQ(verdict(-0.05, 0.035), Change::kDown);
}

TEST_F(Statistics, SpikesAreNoShift) {
  EXPECT_EQ(levels_in({0, 0, 0, 0, 0, 9, 0, 0, 0, 9, 9}, five_per_cent).size(), 1U);
  EXPECT_EQ(levels_in({9, 0, 0, 0, 0, 0, 9, 0, 9, 0, 9}, five_per_cent).size(), 1U);
  int alarms = 0;
  for (int trial = 0; trial < 300; ++trial)
    alarms += levels_in(nights(60, 0.03), five_per_cent).size() > 1 ? 1 : 0;
  EXPECT_LE(alarms, 9);
}

TEST_F(Statistics, AShiftIsSeenOnItsThirdNightAndDatedToItsFirst) {
  const std::vector<Level> levels = levels_in({0, 0.01, 0, 0.01, 0.2, 0.21, 0.2}, five_per_cent);
  ASSERT_EQ(levels.size(), 2U);
  EXPECT_EQ(levels[1].begin, 4U);
  EXPECT_EQ(levels[1].value, 0.2);
  EXPECT_EQ(levels_in({0, 0, 0, 0, 0.04, 0.04, 0.04}, five_per_cent).size(), 1U);
}

TEST_F(Statistics, ALastingShiftIsFoundAmongNoiseAndSpikes) {
  int found = 0;
  for (int trial = 0; trial < 300; ++trial) {
    const std::vector<Level> levels = levels_in(nights(60, 0.03, 30, 0.1), five_per_cent);
    found += levels.size() == 2 && levels[1].begin >= 28 && levels[1].begin <= 32 ? 1 : 0;
  }
  EXPECT_GE(found, 270);
}

TEST_F(Statistics, ShiftsAreFoundInAVeryLongHistory) {
  Numbers history;
  for (int night = 0; night < 60'000; ++night)
    history.push_back((night >= 20'000 && night < 40'000 ? 1 : 0) + (0.002 * normal()));
  std::vector<size_t> beginnings;
  for (const Level& level : levels_in(history, five_per_cent)) beginnings.push_back(level.begin);
  EXPECT_THAT(beginnings, ElementsAre(0, 20'000, 40'000));
}

TEST_F(Statistics, AShiftThatWasUndoneStaysInTheHistory) {
  std::vector<size_t> beginnings;
  for (const Level& level : levels_in({0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0, 0}, five_per_cent))
    beginnings.push_back(level.begin);
  EXPECT_THAT(beginnings, ElementsAre(0, 5, 9));
}

TEST_F(Statistics, TheRulesOfOtherToolsThatCalibrationComparesWith) {
  Numbers first;
  Numbers second;
  for (int i = 0; i < 30; ++i) {
    first.push_back(100 + (0.1 * i));
    second.push_back(105 + (0.1 * i));
  }
  EXPECT_EQ(by_threshold(first, second, 1.07), Change::kSame);
  EXPECT_EQ(by_asv(first, second, 1.1), Change::kSame);
  EXPECT_EQ(by_asv(first, second, 1.03), Change::kUp);
  Numbers spiked = first;
  spiked.back() = 1000;
  EXPECT_EQ(by_threshold(spiked, second, 1.07), Change::kDown);
  // The median moves, but most of the samples overlap.
  second.assign(16, 120);
  second.resize(30, 80);
  EXPECT_EQ(by_asv(first, second, 1.1), Change::kSame);
}

}  // namespace
}  // namespace torchrepro
