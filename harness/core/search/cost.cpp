#include "search/cost.hpp"

#include <algorithm>

namespace torchrepro {

std::optional<CostChange> CostChange::between(const std::vector<Comparison>& ends,
                                              const std::string& measure) {
  std::optional<CostChange> likeliest;
  std::pair<bool, double> best;
  for (const Comparison& comparison : ends) {
    for (const Reading& reading : comparison.readings) {
      if (reading.change != Change::kUp || reading.rise.low <= 0 ||
          (!measure.empty() && measure != reading.measure->name))
        continue;
      // Memory and counts come first. A leak or a recompile also slows the steps, and is the cause.
      const std::pair rank(reading.measure->unit != Unit::kSeconds,
                           reading.estimate->low / reading.tolerance);
      if (likeliest && rank <= best) continue;
      best = rank;
      likeliest.emplace();
      likeliest->benchmark_ = comparison.benchmark;
      likeliest->measure_ = reading.measure;
      likeliest->rise_ = reading.rise;
      likeliest->good_value_ = reading.values.front();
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
  // The second term keeps the threshold below the bad end if the rise is only roughly known.
  const double halfway = std::min(rise_.value / 2, 0.8 * rise_.low);
  if (reading->rise.low > halfway) return Answer::kBad;
  return reading->rise.high < halfway ? Answer::kGood : Answer::kUnusable;
}

double CostChange::share_of(const Reading& reading) const {
  const bool is_fraction = measure_->unit == Unit::kSeconds;
  const double scale =
      (reading.values.front() + measure_->offset) / (good_value_ + measure_->offset);
  return reading.rise.value * (is_fraction ? scale : 1) / rise_.value;
}

}  // namespace torchrepro
