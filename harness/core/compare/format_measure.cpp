#include "compare/format_measure.hpp"

#include <fmt/format.h>

#include <cmath>

namespace torchrepro {
namespace {

int decimals_for(double value, int digits) {
  return std::max(0, digits - 1 - static_cast<int>(std::log10(std::max(value, 1.0))));
}

std::string three_digits(double value) {
  return fmt::format("{:.{}f}", value, decimals_for(value, 3));
}

std::string rounded_by(double (*round)(double), double logarithm) {
  const double ratio = std::exp(logarithm);
  const int decimals = decimals_for(ratio, 4);
  const double scale = std::pow(10, decimals);
  // The inner rounding removes floating-point error, or an exact 1.05 would be shown as 1.049.
  return fmt::format("{:.{}f}", round(std::round(ratio * scale * 1e6) / 1e6) / scale, decimals);
}

}  // namespace

std::string quantity_text(double value, Unit unit) {
  if (unit == Unit::kCount) return fmt::format("{:g}", std::round(value * 10) / 10);
  if (unit == Unit::kBytes) return fmt::format("{:.0f} MB", value / 1e6);
  for (const char* name : {" s", " ms", " us"}) {
    if (value >= 1 || value == 0) return three_digits(value) + name;
    value *= 1000;
  }
  return three_digits(value) + " ns";
}

std::string ratio_text(double logarithm) { return rounded_by(std::round, logarithm); }

std::string interval_text(const Estimate& logarithm) {
  constexpr double kUseless = 20;
  if (logarithm.high - logarithm.value > kUseless) return "unbounded";
  return rounded_by(std::floor, logarithm.low) + " to " + rounded_by(std::ceil, logarithm.high);
}

std::string comparison_text(const std::string& benchmark, const Reading& reading) {
  const Unit unit = reading.measure->unit;
  return fmt::format("{} {}: {} times ({}), {} against {}", benchmark, reading.measure->name,
                     ratio_text(reading.estimate.value().value), interval_text(*reading.estimate),
                     quantity_text(reading.values.back(), unit),
                     quantity_text(reading.values.front(), unit));
}

}  // namespace torchrepro
