#include "stats/interval.hpp"

#include <cmath>
#include <limits>

namespace torchrepro {
namespace {

// This is the sequential t-test of Wang and Ramdas (arXiv:2310.03722), with a normal mixture over
// the effect in standard deviations. The radius is where its likelihood ratio reaches 1 / alpha.
double radius_in_deviations(double n, double alpha) {
  // Any precision of the mixture is valid. This one makes the interval narrow early.
  constexpr double kPrecision = 0.1;
  const double root = std::pow(alpha * alpha * kPrecision / (n + kPrecision), 1 / n);
  const double room = (root * (n + kPrecision)) - kPrecision;
  return room > 0 ? std::sqrt((n + kPrecision) * (1 - root) / room)
                  : std::numeric_limits<double>::infinity();
}

}  // namespace

Estimate estimate_mean(const Numbers& samples, double alpha) {
  const double centre = mean(samples);
  const auto n = static_cast<double>(samples.size());
  double squares = 0;
  for (const double sample : samples) squares += (sample - centre) * (sample - centre);
  double radius = samples.size() < kMinSamples ? std::numeric_limits<double>::infinity()
                                               : radius_in_deviations(n, alpha);
  if (std::isfinite(radius)) radius *= std::sqrt(squares / n);
  return {.value = centre, .low = centre - radius, .high = centre + radius};
}

Change decide(const Estimate& difference, double tolerance) {
  if (difference.low >= -tolerance && difference.high <= tolerance) return Change::kSame;
  if (difference.value > tolerance && difference.low > tolerance / 3) return Change::kUp;
  if (difference.value < -tolerance && difference.high < -tolerance / 3) return Change::kDown;
  return Change::kInconclusive;
}

}  // namespace torchrepro
