// These tests time nothing: every sample is a constant or comes from a seeded generator.

#include <cmath>
#include <random>

#include "bench/comparability.hpp"
#include "bench/turns.hpp"
#include "compare/comparison.hpp"
#include "compare/format_measure.hpp"
#include "compare/history.hpp"
#include "fakes/test_support.hpp"
#include "search/cost.hpp"
#include "search/criterion.hpp"

namespace torchrepro {
namespace {

Samples steady(const Round& first, const Round& second) {
  return {.benchmark = "step", .sides = {Rounds(8, first), Rounds(8, second)}};
}

std::string verdicts_of(const Samples& samples) {
  Strings verdicts;
  const std::vector<Comparison> comparisons = compare({samples}, {});
  for (const Reading& reading : comparisons.front().readings) {
    if (reading.estimate && reading.change != Change::kSame)
      verdicts.push_back(reading.measure->name + (" " + reading.verdict()));
  }
  return join(verdicts, ", ");
}

// Simulates a machine whose speed varies by 20%, with unequal processes and stalled turns.
class NoisyMachine : public testing::Test {
 protected:
  // Runs 200 comparisons of up to 20 rounds, and counts those where a benchmark has this verdict.
  int count(Change verdict, double ratio, double between_processes, size_t benchmarks = 1) {
    int counted = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<Samples> samples(benchmarks, {.sides = std::vector<Rounds>(2)});
      std::vector<Comparison> comparisons;
      for (int round = 0; round < 20 && (round == 0 || !is_decided(comparisons)); ++round) {
        for (Samples& each : samples) add_round(each, ratio, between_processes);
        comparisons = compare(samples, {});
      }
      const auto has_it = [&](const Comparison& each) {
        return each.readings[0].change == verdict;
      };
      counted += std::ranges::any_of(comparisons, has_it) ? 1 : 0;
    }
    return counted;
  }

 private:
  double factor(double deviation) { return std::lognormal_distribution(0.0, deviation)(random_); }

  void add_round(Samples& samples, double ratio, double between_processes) {
    const Numbers processes = {factor(between_processes), ratio * factor(between_processes)};
    for (Rounds& rounds : samples.sides) rounds.emplace_back();
    for (int turn = 0; turn < 8; ++turn) {
      const double machine = factor(0.2);
      for (size_t side = 0; side < 2; ++side) {
        const double stall = std::bernoulli_distribution(0.03)(random_) ? 1.5 : 1;
        samples.sides[side].back().turns.push_back(machine * processes[side] * stall *
                                                   factor(0.01));
      }
    }
  }

  std::mt19937 random_{2026};  // NOLINT(bugprone-random-generator-seed): the tests must repeat
};

TEST_F(NoisyMachine, EqualWorkIsTheSameAndFivePerCentIsFound) {
  EXPECT_GE(count(Change::kSame, 1, 0.01), 190);
  EXPECT_GE(count(Change::kUp, 1.05, 0.01), 190);
}

TEST_F(NoisyMachine, ProcessesThatDifferRaiseNoAlarmHoweverSteadyTheirTurns) {
  EXPECT_LE(count(Change::kUp, 1, 0.1), 3);
}

TEST_F(NoisyMachine, ManyBenchmarksRaiseNoMoreAlarmsThanOne) {
  EXPECT_LE(count(Change::kUp, 1, 0.3, 8), 4);
}

TEST_F(NoisyMachine, ALargeButNoisyChangeIsNeverTheSame) {
  EXPECT_EQ(count(Change::kSame, 1.3, 0.5), 0);
}

TEST(Comparison, AnInconclusiveGainIsNotAPossibleLoss) {
  for (const double ratio : {0.97, 1.03}) {
    Samples samples = steady({.turns = Numbers(8, 1)}, {.turns = Numbers(8, ratio * 0.99)});
    for (size_t round = 0; round < 8; round += 2)
      samples.sides.back()[round].turns = Numbers(8, ratio * 1.02);
    const std::vector<Comparison> comparisons = compare({samples}, {});
    EXPECT_FALSE(is_decided(comparisons));
    EXPECT_EQ(may_be_worse(comparisons), ratio > 1);
  }
}

TEST(Comparison, EachMeasureHasItsOwnVerdict) {
  const Round base = {.turns = Numbers(8, 1), .compile_seconds = 2, .compiles = 1, .peak = 300e6};
  const auto with = [&base](double Round::* field, double value) {
    Round changed = base;
    changed.*field = value;
    return verdicts_of(steady(base, changed));
  };
  EXPECT_EQ(with(&Round::compile_seconds, 2.2), "");
  EXPECT_EQ(with(&Round::compile_seconds, 1), "compile_time faster");
  EXPECT_EQ(with(&Round::recompiles, 1), "recompiles more");
  EXPECT_EQ(with(&Round::memory, 20e6), "");
  EXPECT_EQ(with(&Round::memory, 60e6), "memory more");
  EXPECT_EQ(with(&Round::peak, 450e6), "");
  EXPECT_EQ(with(&Round::peak, 900e6), "peak_memory more");
  EXPECT_EQ(with(&Round::compiles, 0), "") << "eager has no compile time to compare";
}

TEST(Comparison, AStallInOneStepOfEightShowsInTheMean) {
  EXPECT_EQ(verdicts_of(steady({.turns = Numbers(8, 1)}, {.turns = {1, 1, 9, 1, 1, 1, 1, 1}})),
            "mean_time slower");
}

TEST(Comparison, TheWorstResultDecidesTheExitStatus) {
  const auto benchmark_run = [](Change time, Change memory) {
    return BenchmarkRun{
        .sides = std::vector<Result>(2),
        .comparisons = {{.readings = {{.estimate = Estimate(), .change = time},
                                      {.estimate = Estimate(), .change = memory}}}}};
  };
  const auto stopped = [](Verdict verdict) {
    return BenchmarkRun{.sides = {{.judgement = {.verdict = verdict}}}, .failed_side = 0};
  };
  const BenchmarkRun open = benchmark_run(Change::kInconclusive, Change::kSame);
  EXPECT_EQ(exit_status({open}), 4);
  EXPECT_EQ(exit_status({open, benchmark_run(Change::kSame, Change::kSame)}), 4);
  EXPECT_EQ(exit_status({benchmark_run(Change::kSame, Change::kInconclusive)}), 4);
  EXPECT_EQ(exit_status({benchmark_run(Change::kDown, Change::kSame)}), 0);
  EXPECT_EQ(exit_status({benchmark_run(Change::kSame, Change::kUp)}), 1);
  EXPECT_EQ(exit_status({open, stopped(Verdict::kRegressed)}), 1);
  EXPECT_EQ(exit_status({benchmark_run(Change::kUp, Change::kSame), stopped(Verdict::kError)}), 3);
  EXPECT_EQ(exit_status({stopped(Verdict::kReproduced)}), 77);
}

TEST(Comparison, AnIntervalIsRoundedOutwards) {
  EXPECT_EQ(interval_text({.low = std::log(0.9996), .high = std::log(1.0301)}), "0.999 to 1.031");
  EXPECT_EQ(quantity_text(0.004126, Unit::kSeconds), "4.13 ms");
}

TEST(StepPlans, SidesShareBenchmarksReachedInTheSameOrderAndUseTheLongerStep) {
  const std::vector<StepPlan> common =
      common_plans({{{.benchmark = "a", .warm_up_steps = 5, .step_seconds = 1e-4},
                     {.benchmark = "only first"},
                     {.benchmark = "b"}},
                    {{.benchmark = "b"}, {.benchmark = "a", .step_seconds = 1e-3}}});
  ASSERT_EQ(common.size(), 1U);
  EXPECT_EQ(common[0].warm_up_steps, 5);
  EXPECT_EQ(common[0].steps_per_turn(), 10);
}

class History : public testing::Test {
 protected:
  void measure(const Numbers& times, const std::string& machine = "m") {
    for (const double time : times) {
      round.turns = {time};
      benchmark_run.samples = {{.benchmark = "step", .sides = {Rounds(5, round)}}};
      benchmark_run.comparisons = compare(benchmark_run.samples, {});
      benchmark_run.machine = benchmark_run.machine_fingerprint = machine;
      all.push_back(measurements_of(benchmark_run).front());
      all.back().id = std::ssize(all);
    }
  }

  [[nodiscard]] bool is_up() const {
    return std::ranges::any_of(trends_in(all, acceptances), &Trend::is_up);
  }

  BenchmarkRun benchmark_run = {.sides = {{.key = {.case_name = "demo", .torch = "2.9.0"},
                                           .environment = {.source = "pip"}}}};
  Round round;
  std::vector<Measurement> all;
  Acceptances acceptances;
};

TEST_F(History, AnAcceptedShiftIsTheBaselineForTheNext) {
  measure({1, 1, 1, 1, 2, 2});
  EXPECT_FALSE(is_up());
  measure({2});
  EXPECT_TRUE(is_up());
  acceptances[{all.back().series, "time"}] = all.back().id;
  acceptances[{all.back().series, "mean_time"}] = all.back().id;
  measure({2, 2});
  EXPECT_FALSE(is_up());
  measure({3, 3, 3});
  EXPECT_TRUE(is_up());
}

TEST_F(History, TheMemoryToleranceIsInBytesAtEveryLevel) {
  const auto use = [this](int nights, double memory) {
    round.memory = memory;
    measure(Numbers(nights, 1));
  };
  use(4, 0);
  use(20, 12e6);
  EXPECT_FALSE(is_up());
  use(4, 100e6);
  EXPECT_TRUE(is_up());
  acceptances[{all.back().series, "memory"}] = all.back().id;
  use(3, 200e6);
  EXPECT_TRUE(is_up());
}

TEST_F(History, AGainThatIsLostAgainIsASlowdown) {
  measure({2, 2, 2, 2, 1, 1, 1, 1});
  EXPECT_FALSE(is_up());
  measure({2, 2, 2});
  EXPECT_TRUE(is_up());
}

TEST_F(History, MeasurementsFromDifferentSetupsAreNeverCompared) {
  measure({1, 1, 1, 1});
  measure({2, 2, 2}, "another machine");
  const BenchmarkRun usual = benchmark_run;
  const std::vector<std::function<void()>> changes = {
      [this] { benchmark_run.source = "edited"; }, [this] { benchmark_run.sides[0].key.ranks = 2; },
      [this] { benchmark_run.sides[0].key.variant = "other"; },
      [this] { benchmark_run.sides[0].key.torch = "2.10.0"; },
      [this] { benchmark_run.sides[0].environment.source = "conda"; }};
  for (const auto& change : changes) {
    change();
    measure({2, 2, 2});
    benchmark_run = usual;
  }
  EXPECT_FALSE(is_up());
  benchmark_run.sides[0].key.torch = "2.9.1";
  measure({2, 2, 2});
  EXPECT_TRUE(is_up());
}

TEST(Comparability, ACheckoutElsewhereWithOtherLineEndsIsTheSameSource) {
  const auto fingerprint_of = [](const std::string& helper, const std::string& readme) {
    const TempFolder folder;
    write_file(folder.path() / "case.py", "import helper\n");
    write_file(folder.path() / "helper.py", helper);
    write_file(folder.path() / "README.md", readme);
    const Case target = {.folder = folder.path(), .source = folder.path() / "case.py"};
    const Variant variant;
    return source_fingerprint({{.target = share(target), .variant = share(variant)}}, {}, true);
  };
  EXPECT_EQ(fingerprint_of("a = 1\nb = 2\n", "old"), fingerprint_of("a = 1\r\nb = 2\r\n", "new"));
  EXPECT_NE(fingerprint_of("a = 1\n", ""), fingerprint_of("a = 2\n", ""));
}

TEST(Comparability, BuildsFromTwoSourcesAreRefused) {
  const ResolvedTorch conda = {.label = "2.10.0", .source = Source::kConda};
  EXPECT_NO_THROW(require_one_source(conda, conda));
  EXPECT_THAT(error_message_of([&] { require_one_source(conda, {.source = Source::kPip}); }),
              HasSubstr("--across-sources"));
}

TEST(Cost, AVersionIsBadOnceItIsNearerToTheBadEnd) {
  const auto against_good = [](double time, double memory = 0) {
    return compare({steady({.turns = {1}}, {.turns = {time}, .memory = memory})}, {});
  };
  EXPECT_FALSE(CostChange::between(against_good(0.5), ""));
  const CostChange slowdown = CostChange::between(against_good(4), "").value();
  EXPECT_EQ(slowdown.answer(against_good(2.4)), Answer::kGood);
  EXPECT_EQ(slowdown.answer(against_good(2.6)), Answer::kBad);
  EXPECT_EQ(slowdown.answer({}), Answer::kUnusable);

  const CostChange leak = CostChange::between(against_good(4, 300e6), "").value();
  EXPECT_EQ(leak.answer(against_good(4, 80e6)), Answer::kGood);
  EXPECT_EQ(leak.answer(against_good(1, 250e6)), Answer::kBad);
  EXPECT_NEAR(leak.share_of(*leak.reading_in(against_good(1, 150e6))), 0.5, 1e-9);
}

TEST(Cost, ARoughEstimateOfTheRiseDoesNotPutHalfwayBeyondTheBadEnd) {
  const auto rise = [](Estimate estimate) {
    return std::vector<Comparison>{{.readings = {{.measure = measures().data(),
                                                  .values = {1, 1},
                                                  .estimate = estimate,
                                                  .tolerance = 0.03,
                                                  .rise = estimate,
                                                  .change = Change::kUp}}}};
  };
  const CostChange rough =
      CostChange::between(rise({.value = 0.1, .low = 0.02, .high = 0.18}), "").value();
  EXPECT_FALSE(rough.is_precise());
  EXPECT_EQ(rough.answer(rise({.value = 0.04, .low = 0.035, .high = 0.045})), Answer::kBad);
}

}  // namespace
}  // namespace torchrepro
