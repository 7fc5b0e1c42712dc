#include "bisect/cost_prober.hpp"

#include <fmt/format.h>

#include "compare/format_measure.hpp"
#include "store/benchmark_store.hpp"

namespace torchrepro {
namespace {

std::vector<Comparison> only_measure(std::vector<Comparison> comparisons,
                                     const std::string& measure) {
  for (Comparison& each : comparisons) {
    std::erase_if(each.readings, [&measure](const Reading& reading) {
      return !reading.estimate || (!measure.empty() && measure != reading.measure->name);
    });
  }
  return comparisons;
}

std::string why_no_rise(const BenchmarkRun& ends, const std::string& measure) {
  const Result& good = ends.sides.front();
  const Result& bad = ends.sides.back();
  std::string table;
  bool has_fallen = false;
  const std::vector<Comparison> comparisons = only_measure(ends.comparisons, measure);
  for (const Comparison& comparison : comparisons) {
    for (const Reading& reading : comparison.readings) {
      table += "\n  " + comparison_text(comparison.benchmark, reading) + ": " + reading.verdict();
      has_fallen = has_fallen || reading.change == Change::kDown;
    }
  }
  if (table.empty()) {
    return fmt::format("The ends, {} and {}, have no benchmark in common{}.", good.key.torch,
                       bad.key.torch, measure.empty() ? "" : " that has " + measure);
  }
  return fmt::format(
      "Both ends pass, and {} was not shown to cost more than {}:{}{}{}", bad.key.torch,
      good.key.torch, table,
      has_fallen ? "\n--good is the version that costs less, even if it is the newer one." : "",
      is_decided(comparisons) ? "" : "\nA higher --budget may decide what is inconclusive.");
}

}  // namespace

BenchmarkRun CostProber::measure(size_t base, size_t other, const Sampling& sampling) {
  if (runs_.contains({base, other})) return runs_.at({base, other});
  const BenchmarkRun run = sample({prober_->cell_on(base), prober_->cell_on(other)}, sampling,
                                  *context_->runner, *context_->status);
  BenchmarkStore(context_->runner->store())
      .add(context_->runner->run_id(), run, BenchmarkStore::Purpose::kProbe);
  return runs_[{base, other}] = run;
}

std::string CostProber::reason_in(const BenchmarkRun& run) const {
  if (run.failed_side) {
    const Result& side = run.sides[*run.failed_side];
    return fmt::format(
        "{} did not pass while it was measured: {}", side.key.torch,
        side.judgement.failure ? side.judgement.failure->summary() : side.judgement.reason);
  }
  const Reading* reading = change_->reading_in(run.comparisons);
  return reading != nullptr ? comparison_text(change_->benchmark(), *reading)
                            : "it has nothing to compare in " + change_->benchmark();
}

bool CostProber::check_ends(const std::string& measure_name, BisectResult& result) {
  Sampling sampling = sampling_;
  sampling.is_enough = [&](const std::vector<Comparison>& comparisons) {
    const std::optional<CostChange> change = CostChange::between(comparisons, measure_name);
    return is_decided(only_measure(comparisons, measure_name)) && (!change || change->is_precise());
  };
  const BenchmarkRun ends = measure(good_, bad_, sampling);
  change_ = CostChange::between(ends.comparisons, measure_name);
  if (change_) {
    result.signature = reason_in(ends);
    sampling_.only = {change_->benchmark()};
    // A leak grows with the number of steps, so every probe takes as many as the ends did.
    for (const Samples& samples : ends.samples) {
      if (samples.benchmark == change_->benchmark()) sampling_.step_seconds = samples.step_seconds;
    }
  } else if (ends.failed_side) {
    result.problem = "The ends could not be compared: " + reason_in(ends);
    result.is_error = ends.sides[*ends.failed_side].judgement.verdict == Verdict::kError;
  } else {
    result.problem = why_no_rise(ends, measure_name);
  }
  return change_.has_value();
}

Sampling CostProber::until_answered() const {
  Sampling sampling = sampling_;
  sampling.is_enough = [this](const std::vector<Comparison>& comparisons) {
    return change_->reading_in(comparisons) == nullptr ||
           change_->answer(comparisons) != Answer::kUnusable;
  };
  return sampling;
}

Answer CostProber::answer_for(const Cell& edited) {
  Sampling sampling = until_answered();
  sampling.stores_failure = false;
  const BenchmarkRun run =
      sample({prober_->cell_on(good_), edited}, sampling, *context_->runner, *context_->status);
  return change_->answer(run.comparisons);
}

Cost CostProber::cost_of(size_t candidate) {
  if (candidate == good_) return {.answer = Answer::kGood};
  const Sampling sampling = until_answered();
  const BenchmarkRun run = measure(good_, candidate, sampling);
  if (candidate == bad_) return {.answer = Answer::kBad, .reason = reason_in(run)};
  const Answer answer = change_->answer(run.comparisons);
  const bool is_undecided = answer == Answer::kUnusable && !sampling.is_enough(run.comparisons);
  return {.answer = answer, .reason = (is_undecided ? "undecided; " : "") + reason_in(run)};
}

void CostProber::describe(size_t last_good, size_t first_bad, BisectResult& result) {
  Sampling sampling = sampling_;
  sampling.is_enough = [this](const std::vector<Comparison>& comparisons) {
    const Reading* reading = change_->reading_in(comparisons);
    return reading == nullptr || reading->change != Change::kInconclusive;
  };
  const BenchmarkRun run = measure(last_good, first_bad, sampling);
  BoundaryReport& boundary = result.boundary.value();
  boundary.cost = {.benchmark = change_->benchmark(), .text = reason_in(run)};
  const Reading* reading = change_->reading_in(run.comparisons);
  if (reading != nullptr) boundary.cost->reading = *reading;
  constexpr double kMostOfTheRise = 0.75;
  if (reading == nullptr || reading->change != Change::kUp) {
    result.notes.emplace_back(
        "Compared directly, these two versions were not shown to differ by the tolerance. The cost "
        "may have grown gradually, and passed the halfway point here.");
  } else if (change_->share_of(*reading) < kMostOfTheRise) {
    result.notes.push_back("This is only a part of the rise between the ends, which is " +
                           result.signature + ". Search on each side of it for the rest.");
  }
}

}  // namespace torchrepro
