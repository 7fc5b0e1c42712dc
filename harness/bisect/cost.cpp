#include "bisect/cost.hpp"

#include <algorithm>

namespace torchrepro {

std::optional<CostChange> CostChange::between(const std::vector<Comparison>& ends,
                                              const std::string& measure) {
  std::optional<CostChange> likeliest;
  std::pair<bool, double> best;
  for (const Comparison& comparison : ends) {
    for (const Reading& reading : comparison.readings) {
      if (reading.change != Change::kUp || (!measure.empty() && measure != reading.measure->name))
        continue;
      // A leak or a recompile slows the steps as well, and is the cause and the clearer sign.
      const std::pair rank(reading.measure->unit != Unit::kSeconds,
                           reading.estimate->low / reading.tolerance);
      if (likeliest && rank <= best) continue;
      best = rank;
      likeliest.emplace();
      likeliest->benchmark_ = comparison.benchmark;
      likeliest->measure_ = reading.measure;
      likeliest->rise_ = reading.estimate->value;
      // Half of a logarithm may lie within the noise of a cost that was next to nothing.
      likeliest->halfway_ =
          std::max(likeliest->rise_ / 2, std::min(reading.tolerance, likeliest->rise_ * 0.75));
    }
  }
  return likeliest;
}

const Reading* CostChange::reading_in(const std::vector<Comparison>& comparisons) const {
  for (const Comparison& comparison : comparisons) {
    for (const Reading& reading : comparison.readings) {
      if (comparison.benchmark == benchmark_ && reading.measure == measure_ && reading.estimate)
        return &reading;
    }
  }
  return nullptr;
}

Answer CostChange::answer(const std::vector<Comparison>& comparisons) const {
  const Reading* reading = reading_in(comparisons);
  if (reading == nullptr) return Answer::kUnusable;
  if (reading->estimate->low > halfway_) return Answer::kBad;
  return reading->estimate->high < halfway_ ? Answer::kGood : Answer::kUnusable;
}

double CostChange::share_of(const Reading& reading) const {
  return reading.estimate.value().value / rise_;
}

}  // namespace torchrepro
