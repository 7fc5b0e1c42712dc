#include "store/benchmark_store.hpp"

#include <fmt/format.h>

#include "json/benchmark_json.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

// The history reads `summary`. `result` holds the whole measurement, as `--json` writes it.
constexpr const char* kMeasurementsTable = R"(
  CREATE TABLE IF NOT EXISTS measurements (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs, case_name TEXT NOT NULL,
    series TEXT NOT NULL, summary TEXT NOT NULL, result TEXT NOT NULL))";

constexpr const char* kBaselinesTable = R"(
  CREATE TABLE IF NOT EXISTS baselines (
    series TEXT NOT NULL, measure TEXT NOT NULL,
    measurement INTEGER NOT NULL REFERENCES measurements, accepted TEXT NOT NULL))";

Json summary_of(const Measurement& measurement) {
  Json values = Json::object();
  for (const auto& [name, value] : measurement.values)
    values[name] = {{"logarithm", value.logarithm}, {"base", value.base}};
  return {{"title", measurement.title},         {"benchmark", measurement.benchmark},
          {"machine", measurement.machine},     {"source", measurement.source},
          {"torch", measurement.torch},         {"is_ratio", measurement.is_ratio},
          {"tolerance", measurement.tolerance}, {"values", values}};
}

Measurement measurement_in(const Strings& row) {
  const Json summary = Json::parse(row[4]);
  Measurement measurement{.id = std::stoll(row[0]),
                          .date = row[1],
                          .series = row[2],
                          .case_name = row[3],
                          .title = summary.at("title"),
                          .benchmark = summary.at("benchmark"),
                          .machine = summary.at("machine"),
                          .source = summary.at("source"),
                          .torch = summary.at("torch"),
                          .is_ratio = summary.at("is_ratio"),
                          .tolerance = summary.at("tolerance")};
  for (const auto& [name, value] : summary.at("values").items())
    measurement.values[name] = {.logarithm = value.at("logarithm"), .base = value.at("base")};
  return measurement;
}

}  // namespace

BenchmarkStore::BenchmarkStore(Store& store) : database_(&store.database()) {
  database_->query(kMeasurementsTable);
  database_->query(kBaselinesTable);
}

Strings BenchmarkStore::add(int64_t run, const BenchmarkRun& benchmark_run, Purpose purpose) {
  const bool is_history = purpose == Purpose::kHistory && benchmark_run.rounds() >= kMinSamples;
  Strings series;

  for (const Measurement& each : measurements_of(benchmark_run)) {
    database_->query(
        "INSERT INTO measurements (run, case_name, series, summary, result) VALUES (?, ?, ?, ?, ?)",
        {std::to_string(run), each.case_name, is_history ? each.series : "",
         dump_line(summary_of(each)), dump_line(benchmark_to_json(benchmark_run, series.size()))});
    series.push_back(each.series);
  }
  return series;
}

std::vector<Measurement> BenchmarkStore::measurements(const std::string& case_name) {
  std::vector<Measurement> found;
  for (const Strings& row : database_->query(
           "SELECT measurements.id, started, series, case_name, summary FROM measurements "
           "JOIN runs ON run = runs.id WHERE series != '' AND ?1 IN ('', case_name) "
           "ORDER BY measurements.id",
           {case_name})) {
    try {
      found.push_back(measurement_in(row));
    } catch (const nlohmann::json::exception& problem) {
      throw Error(fmt::format("measurement {} in {} is damaged: {}", row[0],
                              database_->file().string(), problem.what()));
    }
  }
  return found;
}

Json BenchmarkStore::readings() {
  Json all = Json::array();
  for (const Strings& row : database_->query(
           "SELECT json_set(json_remove(result, '$.sides[0].rounds', '$.sides[1].rounds'), "
           "'$.id', measurements.id, '$.date', started) FROM measurements "
           "JOIN runs ON run = runs.id WHERE series != '' ORDER BY measurements.id"))
    all.push_back(Json::parse(row[0]));
  return all;
}

Acceptances BenchmarkStore::acceptances() {
  Acceptances acceptances;
  for (const Strings& row : database_->query(
           "SELECT series, measure, max(measurement) FROM baselines GROUP BY series, measure")) {
    acceptances[{row[0], row[1]}] = std::stoll(row[2]);
  }
  return acceptances;
}

void BenchmarkStore::accept(const Trend& trend) {
  // Accept the level's middle point. The newest may be the start of a shift that is not yet
  // visible.
  const Level& level = trend.levels.back();
  const Measurement& middle = *trend.points[(level.begin + level.end - 1) / 2];
  database_->query("INSERT INTO baselines VALUES (?, ?, ?, strftime('%Y-%m-%dT%H:%M:%SZ', 'now'))",
                   {middle.series, trend.measure->name, std::to_string(middle.id)});
}

}  // namespace torchrepro
