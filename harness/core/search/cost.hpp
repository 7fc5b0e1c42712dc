// What makes a version bad when both ends pass, and one costs more. It starts no process.
#pragma once

#include "types/comparison.hpp"
#include "types/probe_counts.hpp"

namespace torchrepro {

// Every comparison has the good end as its first side.
class CostChange {
 public:
  // The likeliest of the rises between the ends, in the measure of that name or in any ("").
  static std::optional<CostChange> between(const std::vector<Comparison>& ends,
                                           const std::string& measure);

  [[nodiscard]] const std::string& benchmark() const { return benchmark_; }

  // Null if the comparisons lack it.
  [[nodiscard]] const Reading* reading_in(const std::vector<Comparison>& comparisons) const;

  // Bad if the whole interval is nearer to the bad end's cost than to the good end's, and unusable
  // while it lies on both sides.
  [[nodiscard]] Answer answer(const std::vector<Comparison>& comparisons) const;

  // Whether halfway is surely well short of the bad end.
  [[nodiscard]] bool is_well_known() const { return rise_.low > 0.7 * rise_.value; }

  // The part of the ends' rise that a reading of any two versions shows.
  [[nodiscard]] double share_of(const Reading& reading) const;

 private:
  std::string benchmark_;
  const Measure* measure_ = nullptr;
  Estimate rise_;
  double good_value_ = 0;
};

}  // namespace torchrepro
