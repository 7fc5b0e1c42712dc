#include "json/benchmark_json.hpp"

#include <cmath>
#include <limits>

#include "json/result_json.hpp"

namespace torchrepro {
namespace {

Json side_to_json(const Result& side, const std::string& label, const Rounds& rounds) {
  Json all = Json::array();
  for (const Round& round : rounds) {
    Json& json = all.emplace_back(Json{{"turns", round.turns}});
    for (const Measure& measure : measures()) {
      if (measure.applies(round)) json[measure.name] = measure.of(round);
    }
  }
  return {{"label", label},
          {"variant", side.key.variant},
          {"torch", side.key.torch},
          {"env", to_json(side.environment)},
          {"forked", side.provenance.forked},
          {"rounds", all}};
}

const char* name_of(Timed timed) {
  if (timed == Timed::kMarked) return "marked";
  return timed == Timed::kSteps ? "steps" : "process";
}

Json events_to_json(const std::vector<NewCompilerEvents>& events) {
  Json all = Json::array();
  for (const NewCompilerEvents& each : events) {
    all.push_back({{"place", each.place},
                   {"counts", {each.before, each.after.count}},
                   {"reason", each.after.reason}});
  }
  return all;
}

Json sources_to_json(const SlowdownSources& sources) {
  Json operators = Json::array();
  for (const OperatorGrowth& each : sources.operators) {
    operators.push_back({{"name", each.name},
                         {"seconds", {each.before.seconds, each.after.seconds}},
                         {"calls", {each.before.calls, each.after.calls}}});
  }
  return {{"operators", operators},
          {"graph_breaks", events_to_json(sources.graph_breaks)},
          {"recompiles", events_to_json(sources.recompiles)},
          {"problem", text_or_null(sources.problem)}};
}

}  // namespace

void add_reading(const Reading& reading, Json& json) {
  const bool alone = reading.values.size() == 1;
  // JSON has no infinity, so an unbounded interval ends at the largest double.
  const auto number = [&](double logarithm) {
    return std::clamp(std::exp(logarithm) - (alone ? reading.measure->offset : 0), 0.0,
                      std::numeric_limits<double>::max());
  };
  const std::optional<Estimate>& estimate = reading.estimate;
  json[alone ? "value" : "ratio"] = estimate ? Json(number(estimate->value)) : Json();
  json["interval"] = estimate ? Json{number(estimate->low), number(estimate->high)} : Json();
  if (alone && !reading.measure->is_judged) json["value"] = reading.values.front();
  if (alone) return;
  json["verdict"] = estimate ? Json(reading.verdict()) : Json();
  json["tolerance"] = estimate ? Json(std::expm1(reading.tolerance)) : Json();
  json["values"] = reading.values;
}

Json benchmark_to_json(const BenchmarkRun& run, size_t number) {
  const Comparison& comparison = run.comparisons.at(number);
  const Samples& samples = run.samples.at(number);
  Json json = {{"name", comparison.benchmark}};
  add_reading(comparison.readings.front(), json);
  json["case"] = run.sides.front().key.case_name;
  json["device"] = run.sides.front().key.device;
  json["ranks"] = run.sides.front().key.ranks;
  json["rounds"] = run.rounds();
  json["steps"] = samples.steps;
  json["timed"] = name_of(samples.timed);
  json["seconds"] = run.seconds;
  for (const SlowdownSources& sources : run.slowdowns) {
    if (sources.benchmark == comparison.benchmark) json["slower_in"] = sources_to_json(sources);
  }
  json["machine"] = {{"name", run.machine}, {"fingerprint", run.machine_fingerprint}};
  json["source"] = run.source;
  for (const Reading& reading : comparison.readings)
    add_reading(reading, json["measures"][reading.measure->name]);
  for (size_t i = 0; i < run.sides.size(); ++i)
    json["sides"].push_back(side_to_json(run.sides[i], run.labels()[i], samples.sides[i]));
  return json;
}

Json benchmark_runs_to_json(const std::vector<BenchmarkRun>& runs) {
  Json json = {{"schema", kSchema},
               {"comparisons", Json::array()},
               {"measurements", Json::array()},
               {"obstacles", Json::array()},
               {"notes", Json::array()}};
  for (const BenchmarkRun& run : runs) {
    for (size_t i = 0; i < run.comparisons.size(); ++i) {
      json[run.sides.size() > 1 ? "comparisons" : "measurements"].push_back(
          benchmark_to_json(run, i));
    }
    if (run.failed_side)
      json["obstacles"].push_back(Json::parse(result_to_json(run.sides[*run.failed_side])));
    for (const std::string& note : run.notes) json["notes"].push_back(run.title() + ": " + note);
  }
  return json;
}

}  // namespace torchrepro
