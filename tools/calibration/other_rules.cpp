#include "calibration/other_rules.hpp"

#include <cmath>

namespace torchrepro {
namespace {

Change beyond(double ratio, double factor) {
  if (ratio > factor) return Change::kUp;
  return ratio < 1 / factor ? Change::kDown : Change::kSame;
}

// Returns the two-sided p-value by the normal approximation, which asv uses from 21 samples on.
double mann_whitney_p(const Numbers& first, const Numbers& second) {
  double u_minus_mean = 0;
  for (const double a : first) {
    for (const double b : second) u_minus_mean += a == b ? 0 : std::copysign(0.5, a - b);
  }
  const auto m = static_cast<double>(first.size());
  const auto n = static_cast<double>(second.size());
  return std::erfc(std::abs(u_minus_mean) / std::sqrt(m * n * (m + n + 1) / 6));
}

}  // namespace

Change by_threshold(const Numbers& first, const Numbers& second, double factor) {
  return beyond(mean(second) / mean(first), factor);
}

Change by_asv(const Numbers& first, const Numbers& second, double factor) {
  return mann_whitney_p(first, second) < 0.002 ? beyond(median(second) / median(first), factor)
                                               : Change::kSame;
}

}  // namespace torchrepro
