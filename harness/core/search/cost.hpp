// Decides whether a version is bad when both ends pass, but one takes more time or memory.
#pragma once

#include "types/comparison.hpp"
#include "types/probe_counts.hpp"

namespace torchrepro {

// Every comparison has the good end as its first side.
class CostChange {
 public:
  // Picks the likeliest rise between the ends, in the named measure, or in any if `measure` is "".
  static std::optional<CostChange> between(const std::vector<Comparison>& ends,
                                           const std::string& measure);

  [[nodiscard]] const std::string& benchmark() const { return benchmark_; }

  // Returns the reading of this benchmark and measure, or null if the comparisons lack it.
  [[nodiscard]] const Reading* reading_in(const std::vector<Comparison>& comparisons) const;

  // Returns kBad if the whole interval is nearer to the bad end's cost than to the good end's, and
  // kUnusable while the interval lies on both sides of halfway.
  [[nodiscard]] Answer answer(const std::vector<Comparison>& comparisons) const;

  // Whether the rise is known well enough for halfway to lie clearly below the bad end.
  [[nodiscard]] bool is_precise() const { return rise_.low > 0.7 * rise_.value; }

  // Returns the fraction of the rise between the ends that a reading of any two versions shows.
  [[nodiscard]] double share_of(const Reading& reading) const;

 private:
  std::string benchmark_;
  const Measure* measure_ = nullptr;
  Estimate rise_;
  double good_value_ = 0;
};

}  // namespace torchrepro
