#include "compare/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace torchrepro {
namespace {

constexpr double kTolerance = 0.03;
constexpr double kToleranceAlone = 0.05;  // With one side, nothing cancels the machine's drift.

bool is_step_time(const Measure& measure) { return &measure == measures().data(); }

double logarithm_of(const Measure& measure, const Round& round) {
  return std::log(measure.of(round) + measure.offset);
}

// Returns one number for each round, because the turns of one process are not independent.
Numbers logarithms_of(const Measure& measure, const std::vector<Rounds>& sides) {
  Numbers logarithms;
  for (size_t i = 0; i < sides.front().size(); ++i) {
    const Round& first = sides.front()[i];
    const Round& second = sides.back().at(i);
    if (sides.size() == 1) {
      logarithms.push_back(logarithm_of(measure, first));
    } else if (is_step_time(measure)) {
      // The sides are compared turn by turn, so that the machine's load at that moment cancels out.
      Numbers paired;
      for (size_t turn = 0; turn < first.turns.size(); ++turn)
        paired.push_back(std::log(second.turns.at(turn) / first.turns[turn]));
      logarithms.push_back(midmean(paired));
    } else {
      logarithms.push_back(logarithm_of(measure, second) - logarithm_of(measure, first));
    }
  }
  return logarithms;
}

size_t sides_with(const Measure& measure, const Samples& samples) {
  return std::ranges::count_if(samples.sides, [&](const Rounds& rounds) {
    return std::ranges::any_of(rounds, measure.applies);
  });
}

Estimate rise_of(const Measure& measure, const Samples& samples, const Estimate& logarithm,
                 double alpha) {
  if (measure.unit == Unit::kSeconds) {
    return {.value = std::expm1(logarithm.value),
            .low = std::expm1(logarithm.low),
            .high = std::expm1(logarithm.high)};
  }
  Numbers differences;
  for (size_t i = 0; i < samples.sides.front().size(); ++i)
    differences.push_back(measure.of(samples.sides[1][i]) - measure.of(samples.sides[0][i]));
  return estimate_mean(differences, alpha);
}

Reading reading_of(const Measure& measure, const Samples& samples, const ComparisonRules& rules) {
  Reading reading{.measure = &measure};
  for (const Rounds& rounds : samples.sides) {
    Numbers values;
    for (const Round& round : rounds) values.push_back(measure.of(round));
    reading.values.push_back(median(values));
  }
  if (!measure.is_judged || sides_with(measure, samples) < samples.sides.size()) return reading;

  const bool alone = samples.sides.size() == 1;
  const double least = std::min(reading.values.front(), reading.values.back()) + measure.offset;
  reading.tolerance = measure.tolerated(least, rules.tolerance.value());
  const Estimate& estimate =
      reading.estimate.emplace(estimate_mean(logarithms_of(measure, samples.sides), rules.alpha));
  if (!alone) {
    reading.rise = rise_of(measure, samples, estimate, rules.alpha);
    reading.change = decide(estimate, reading.tolerance);
  } else if (estimate.high - estimate.value <= reading.tolerance) {
    reading.change = Change::kSame;
  }
  return reading;
}

}  // namespace

std::vector<Comparison> compare(const std::vector<Samples>& benchmarks,
                                const ComparisonRules& rules) {
  std::vector<Comparison> comparisons;
  for (const Samples& samples : benchmarks) {
    std::vector<const Measure*> taken;
    for (const Measure& measure : measures()) {
      if (sides_with(measure, samples) > 0) taken.push_back(&measure);
    }
    const double tolerance =
        rules.tolerance.value_or(samples.sides.size() == 1 ? kToleranceAlone : kTolerance);
    Comparison& comparison = comparisons.emplace_back(
        Comparison{.benchmark = samples.benchmark, .tolerance = tolerance});
    const size_t others = std::ranges::count_if(taken, &Measure::is_judged) - 1;
    for (const Measure* measure : taken) {
      // This is Bonferroni's correction. The step's time gets half of a benchmark's share of alpha.
      const size_t shares = 2 * benchmarks.size() * (is_step_time(*measure) ? 1 : others);
      comparison.readings.push_back(
          reading_of(*measure, samples,
                     {.tolerance = tolerance, .alpha = rules.alpha / static_cast<double>(shares)}));
    }
  }
  return comparisons;
}

bool is_decided(const std::vector<Comparison>& comparisons) {
  const auto is_open = [](const Reading& reading) {
    const bool matters = reading.values.size() > 1 || is_step_time(*reading.measure);
    return matters && reading.estimate && reading.change == Change::kInconclusive;
  };
  return std::ranges::none_of(comparisons, [&](const Comparison& each) {
    return std::ranges::any_of(each.readings, is_open);
  });
}

bool may_be_worse(const std::vector<Comparison>& comparisons) {
  const auto reaches_above = [](const Reading& reading) {
    return reading.estimate && reading.estimate->high > reading.tolerance;
  };
  return std::ranges::any_of(comparisons, [&](const Comparison& each) {
    return std::ranges::any_of(each.readings, reaches_above);
  });
}

}  // namespace torchrepro
