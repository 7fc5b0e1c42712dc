#include "bench/history.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/likeness.hpp"

namespace torchrepro {
namespace {

std::string title_of(const std::vector<Result>& sides) {
  const auto name_of = [](const Result& side) {
    return (side.is_plain() ? "" : side.variant + " ") + "on " + track_of(side);
  };
  const Result& last = sides.back();
  return fmt::format("{} {}{}, {}, {}", last.case_name, name_of(last),
                     sides.size() > 1 ? " against " + trim(name_of(sides.front())) : "",
                     last.device, count_of(last.ranks, "rank"));
}

void find_levels(Trend& trend, int64_t accepted) {
  Numbers history;
  for (const Measurement* point : trend.points)
    history.push_back(point->values.at(trend.measure->name).logarithm);
  // The slack is a larger fraction of a smaller value.
  Numbers tolerances;
  for (const Measurement* point : trend.points)
    tolerances.push_back(point->values.at(trend.measure->name).tolerance);
  const double tolerance = median(tolerances);
  trend.levels = levels_in(history, tolerance);

  trend.baseline = trend.levels.size() - 1;
  for (size_t i = trend.baseline; i-- > 0;) {
    const Level& level = trend.levels[i];
    if (trend.points[level.end - 1]->id < accepted) break;
    if (level.value < trend.levels[trend.baseline].value) trend.baseline = i;
  }
  trend.is_up = trend.levels.back().value - trend.levels[trend.baseline].value > tolerance;
}

}  // namespace

std::vector<Measurement> measurements_of(const Bout& bout, const std::string& machine,
                                         const std::string& machine_fingerprint) {
  std::vector<Measurement> measurements;
  for (const Comparison& comparison : bout.comparisons) {
    const std::string title = title_of(bout.sides);
    Measurement measurement{
        .series = fingerprint({title, comparison.benchmark, machine_fingerprint, bout.source}),
        .case_name = bout.sides.back().case_name,
        .title = title,
        .benchmark = comparison.benchmark,
        .machine = machine,
        .source = bout.source,
        .torch = bout.sides.back().torch,
        .is_ratio = bout.sides.size() > 1};
    for (const Reading& reading : comparison.readings) {
      if (!reading.estimate) continue;
      measurement.values[reading.measure->name] = {.logarithm = reading.estimate->value,
                                                   .tolerance = reading.tolerance};
    }
    measurements.push_back(std::move(measurement));
  }
  return measurements;
}

double Trend::value_of(double logarithm) const {
  return std::max(0.0, std::exp(logarithm) - (points.front()->is_ratio ? 0 : measure->offset));
}

std::vector<Trend> trends_in(const std::vector<Measurement>& measurements,
                             const Acceptances& acceptances) {
  std::vector<Trend> trends;
  std::map<std::string, size_t> places;
  for (const Measurement& measurement : measurements) {
    const auto [place, is_new] = places.try_emplace(measurement.series, trends.size());
    for (size_t i = 0; i < measures().size(); ++i) {
      const Measure& measure = measures().at(i);
      if (is_new) trends.push_back({.measure = &measure});
      if (measurement.values.contains(measure.name))
        trends[place->second + i].points.push_back(&measurement);
    }
  }
  std::erase_if(trends, [](const Trend& trend) { return trend.points.empty(); });
  for (Trend& trend : trends) {
    const auto accepted = acceptances.find({trend.points.front()->series, trend.measure->name});
    find_levels(trend, accepted == acceptances.end() ? 0 : accepted->second);
  }
  return trends;
}

}  // namespace torchrepro
