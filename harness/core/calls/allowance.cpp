#include "calls/allowance.hpp"

#include <algorithm>
#include <limits>

namespace torchrepro {
namespace {

constexpr double kTimesTheRounding = 10;
constexpr double kWithoutAReference = 1e-4;
constexpr double kInFloat64 = 1e-9;
constexpr double kForAnotherOrderOfSums = 1e-5;
constexpr double kForAnotherFormula = 1e-4;
constexpr double kInfinite = std::numeric_limits<double>::max();  // JSON has no infinity.

// A gradient that should be zero is all rounding, of terms as large as the call's other gradients.
double scale_beside(const PartDistance& part, const std::vector<PartDistance>& all) {
  double scale = 0;
  for (const PartDistance& each : all) {
    if (each.eps > 0 && each.is_gradient() == part.is_gradient())
      scale = std::max(scale, each.scale);
  }
  return scale;
}

// A run in float64 that overflows elsewhere says nothing about rounding.
bool has_a_reference(const PartDistance& part) { return part.error && *part.error < kInfinite; }

double rounding_allowed(const PartDistance& part, double eps, double neighbours) {
  if (eps <= std::numeric_limits<double>::epsilon()) return kInFloat64 * neighbours;
  if (!has_a_reference(part))
    return std::max(kTimesTheRounding * eps, kWithoutAReference) * part.scale;
  return kTimesTheRounding * std::max(part.error.value_or(0), eps * part.scale);
}

}  // namespace

Allowance allowance_of(const PartDistance& part, const ReplayedCall& call) {
  if (!part.change.empty()) return {.size = part.size};
  const double by_chance = std::min(kTimesTheRounding * part.noise, kInfinite);
  if (part.eps == 0) return {.size = part.size, .allowed = by_chance};

  const double neighbours = scale_beside(part, call.parts);
  double allowed =
      std::max(by_chance, rounding_allowed(part, std::max(part.eps, call.eps), neighbours));
  if (!part.exact_size || !has_a_reference(part)) return {.size = part.size, .allowed = allowed};

  // The versions agree in float64, so they have one formula, and the first may be exact by luck.
  if (*part.exact_size < part.size / 100) {
    allowed = std::max(
        {allowed, kForAnotherOrderOfSums * neighbours, kTimesTheRounding * part.sensitivity});
  }
  // In bfloat16 rounding can hide a changed formula, which float64 then shows.
  const Allowance exact{
      .size = *part.exact_size,
      .allowed = kForAnotherFormula * std::max(part.scale, part.error.value_or(0)),
      .is_in_float64 = true};
  const bool shows_in_its_own_dtype = part.size >= exact.size / 4 && part.size > by_chance;
  if (part.size <= allowed && exact.is_exceeded() && shows_in_its_own_dtype) return exact;
  return {.size = part.size, .allowed = allowed};
}

Allowance region_allowance_of(const PartDistance& part, const std::vector<PartDistance>& all) {
  if (!part.change.empty() || part.eps == 0) return {.size = part.size};
  const double neighbours = scale_beside(part, all);
  const double eps = std::ranges::max(all, {}, &PartDistance::eps).eps;
  return {.size = part.size,
          .allowed = std::max(rounding_allowed(part, eps, neighbours),
                              kForAnotherOrderOfSums * neighbours)};
}

}  // namespace torchrepro
