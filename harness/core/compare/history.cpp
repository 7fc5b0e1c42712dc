#include "compare/history.hpp"

#include <fmt/format.h>

#include <cmath>

namespace torchrepro {
namespace {

// Returns the line of builds that a history follows: "conda:2.14", "nightly", or a path.
std::string track_of(const Result& result) {
  const EnvironmentFacts& facts = result.environment;
  if (facts.source == "path") return facts.path;
  if (facts.source == "nightly") return facts.source;
  return facts.source + ":" +
         Version::parse(result.key.torch).value_or(Version{}).truncated(2).text();
}

std::string title_of(const std::vector<Result>& sides) {
  const Result& first = sides.front();
  const Result& last = sides.back();
  const auto name_of = [](const Result& side) {
    return side.key.is_plain() ? "" : " " + side.key.variant;
  };
  std::string against = sides.size() > 1 ? " against" + name_of(first) : "";
  // Ratios are comparable only against the same torch, so the title names that torch exactly.
  if (first.key.torch != last.key.torch || track_of(first) != track_of(last))
    against += fmt::format(" on {} ({})", track_of(first), first.key.torch);
  return fmt::format("{}{} on {}{}, {}, {}", last.key.case_name, name_of(last), track_of(last),
                     against == " against" ? " against itself" : against, last.key.device,
                     count_of(last.key.ranks, "rank"));
}

void find_levels(Trend& trend, int64_t accepted) {
  Numbers history;
  for (const Measurement* point : trend.points)
    history.push_back(point->values.at(trend.measure->name).logarithm);
  const Measurement& newest = *trend.points.back();
  const Tolerated tolerated = [&](double level) {
    const double base = newest.values.at(trend.measure->name).base;
    return trend.measure->tolerated(base * std::exp(level), newest.tolerance);
  };
  trend.levels = levels_in(history, tolerated);

  trend.baseline = trend.levels.size() - 1;
  for (size_t i = trend.baseline; i-- > 0;) {
    const Level& level = trend.levels[i];
    if (trend.points[level.end - 1]->id < accepted) break;
    if (level.value < trend.levels[trend.baseline].value) trend.baseline = i;
  }
  const double baseline = trend.levels[trend.baseline].value;
  trend.is_up = trend.levels.back().value - baseline > tolerated(baseline);
}

}  // namespace

std::vector<Measurement> measurements_of(const BenchmarkRun& run) {
  std::vector<Measurement> measurements;
  for (const Comparison& comparison : run.comparisons) {
    const std::string title = title_of(run.sides);
    Measurement measurement{
        .series = fingerprint({title, comparison.benchmark, run.machine_fingerprint, run.source}),
        .case_name = run.sides.back().key.case_name,
        .title = title,
        .benchmark = comparison.benchmark,
        .machine = run.machine,
        .source = run.source,
        .torch = run.sides.back().key.torch,
        .is_ratio = run.sides.size() > 1,
        .tolerance = comparison.tolerance};
    for (const Reading& reading : comparison.readings) {
      if (!reading.estimate) continue;
      measurement.values[reading.measure->name] = {
          .logarithm = reading.estimate->value,
          .base = measurement.is_ratio ? reading.values.front() + reading.measure->offset : 1};
    }
    measurements.push_back(std::move(measurement));
  }
  return measurements;
}

bool starts_new_series(const std::vector<Measurement>& measurements) {
  const Measurement& last = measurements.back();
  bool is_known = false;
  for (const Measurement& each : measurements) {
    if (&each == &last) break;
    if (each.series == last.series) return false;
    is_known = is_known || (each.title == last.title && each.benchmark == last.benchmark);
  }
  return is_known;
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
