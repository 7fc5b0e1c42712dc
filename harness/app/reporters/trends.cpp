#include "reporters/trends.hpp"

#include <fmt/format.h>

#include <cmath>

#include "compare/format_measure.hpp"

namespace torchrepro {
namespace {

std::string level_text(const Trend& trend, const Level& level) {
  return trend.points.front()->is_ratio
             ? ratio_text(level.value) + " times"
             : quantity_text(trend.value_of(level.value), trend.measure->unit);
}

std::string when(const Measurement& point) {
  return fmt::format("{} (torch {})", replace_all(point.date.substr(0, 16), "T", " "), point.torch);
}

std::string state_of(const Trend& trend) {
  if (trend.is_too_short()) return "too short to judge";
  if (!trend.is_up) return "at its baseline";
  return trend.measure->unit == Unit::kSeconds ? "slower than its baseline"
                                               : "more than its baseline";
}

std::string render_trend(const Trend& trend, Style style) {
  const std::string state = state_of(trend);
  std::string text =
      fmt::format("  {}: {}, {}", trend.measure->name, level_text(trend, trend.levels.back()),
                  trend.is_up ? style.paint(state, Verdict::kRegressed) : state);
  if (trend.is_up) text += " of " + level_text(trend, trend.levels[trend.baseline]);
  if (trend.is_too_short())
    text += fmt::format(" before {} measurements", kMinFirstLevelLength + kMinLevelLength);
  text += "\n";
  for (size_t i = 1; i < trend.levels.size(); ++i) {
    const Level& before = trend.levels[i - 1];
    const Level& after = trend.levels[i];
    text += printable(
        fmt::format("    {} to {} ({:+.0f}%) after {}, by {}\n", level_text(trend, before),
                    level_text(trend, after), 100 * std::expm1(after.value - before.value),
                    when(*trend.points[after.begin - 1]), when(*trend.points[after.begin])));
  }
  return text;
}

Json point_to_json(const Trend& trend, size_t place) {
  const Measurement& point = *trend.points[place];
  return {{"id", point.id},
          {"date", point.date},
          {"torch", point.torch},
          {"value", trend.value_of(point.values.at(trend.measure->name).logarithm)}};
}

}  // namespace

std::string render_trends(const std::vector<Trend>& trends, Style style) {
  std::string text;
  std::string series;
  for (const Trend& trend : trends) {
    const Measurement& last = *trend.points.back();
    if (std::exchange(series, last.series) != series) {
      text += fmt::format("\n{}\n  {} up to {}; source {}; {}\n",
                          style.bold(printable(last.title + ": " + last.benchmark)),
                          count_of(trend.points.size(), "measurement"), last.date.substr(0, 10),
                          last.source.substr(0, 8), printable(last.machine));
    } else if (trend.levels.size() == 1) {
      continue;
    }
    text += render_trend(trend, style);
  }
  return text;
}

Json trends_to_json(const std::vector<Trend>& trends) {
  Json all = Json::array();
  for (const Trend& trend : trends) {
    const Measurement& last = *trend.points.back();
    Json points = Json::array();
    for (size_t i = 0; i < trend.points.size(); ++i) points.push_back(point_to_json(trend, i));
    Json shifts = Json::array();
    for (size_t i = 1; i < trend.levels.size(); ++i) {
      const Level& level = trend.levels[i];
      shifts.push_back({{"from", trend.value_of(trend.levels[i - 1].value)},
                        {"to", trend.value_of(level.value)},
                        {"last_before", point_to_json(trend, level.begin - 1)},
                        {"first_after", point_to_json(trend, level.begin)}});
    }
    all.push_back({{"series", last.series},
                   {"title", last.title},
                   {"case", last.case_name},
                   {"name", last.benchmark},
                   {"measure", trend.measure->name},
                   {"is_ratio", last.is_ratio},
                   {"machine", last.machine},
                   {"source", last.source},
                   {"level", trend.value_of(trend.levels.back().value)},
                   {"baseline", trend.value_of(trend.levels[trend.baseline].value)},
                   {"above_baseline", trend.is_too_short() ? Json() : Json(trend.is_up)},
                   {"shifts", shifts},
                   {"points", points}});
  }
  return all;
}

}  // namespace torchrepro
