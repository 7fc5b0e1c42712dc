#include "calls/recording.hpp"

#include "util/json.hpp"

namespace torchrepro {
namespace {

std::vector<Json> events_in(std::string_view log) {
  std::vector<Json> events;
  for (const std::string& line : lines_of(log)) {
    Json event = Json::parse(line, nullptr, false);
    if (event.is_object()) events.push_back(std::move(event));
  }
  return events;
}

std::optional<double> number_at(const Json& json, const char* key) {
  return json.contains(key) && json.at(key).is_number() ? std::optional<double>(json.at(key))
                                                        : std::nullopt;
}

std::vector<PartDistance> parts_in(const Json& event) {
  std::vector<PartDistance> parts;
  for (const Json& part : event.value("parts", Json::array())) {
    parts.push_back({.name = part.at("name"),
                     .size = part.at("size"),
                     .change = part.at("change"),
                     .scale = part.at("scale"),
                     .eps = part.at("eps"),
                     .is_folded = part.at("folded"),
                     .error = number_at(part, "error"),
                     .exact_size = number_at(part, "exact_size"),
                     .sensitivity = number_at(part, "sensitivity").value_or(0),
                     .noise = number_at(part, "noise").value_or(0)});
  }
  return parts;
}

SourceLine line_in(const Json& place) { return {.file = place.at(0), .line = place.at(1)}; }

}  // namespace

RecordedRun read_recorded_run(std::string_view log) {
  RecordedRun run;
  for (const Json& event : events_in(log)) {
    const std::string kind = event.at("event");
    if (kind == "count") run.count += event.at("calls").get<int64_t>();
    if (kind == "stopped") run.was_stopped = true;
    if (kind != "call" && kind != "region") continue;
    SeenCall call{.site = {.call = event.at("call"), .place = line_in(event.at("place"))},
                  .sample = event.at("sample"),
                  .problem = event.at("problem"),
                  .glimpse = event.value("glimpse", std::vector<double>()),
                  .eps = event.value("eps", 0.0),
                  .is_first = event.value("first", false),
                  .is_region = kind == "region",
                  .parts = parts_in(event)};
    if (!event.at("own").is_null()) call.site.own = line_in(event.at("own"));
    run.calls.push_back(std::move(call));
  }
  return run;
}

ReplayedCalls read_replayed_calls(std::string_view log) {
  ReplayedCalls calls;
  for (const Json& event : events_in(log)) {
    if (event.contains("began")) continue;
    calls[event.at("sample")] = {.source = event.value("source", ""),
                                 .exact_source = event.value("exact", ""),
                                 .error = event.value("error", ""),
                                 .error_is_in_gradient = event.value("in_gradient", false),
                                 .is_random = event.value("random", false),
                                 .eps = event.value("eps", 0.0),
                                 .parts = parts_in(event)};
  }
  return calls;
}

Strings unfinished_samples(std::string_view log) {
  Strings samples;
  for (const Json& event : events_in(log)) {
    const std::string sample = event.at("sample");
    std::erase(samples, sample);
    if (event.contains("began")) samples.push_back(sample);
  }
  return samples;
}

}  // namespace torchrepro
