#include "json/channel_events.hpp"

#include <nlohmann/json.hpp>

#include "json/exception_json.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

void add_event(const nlohmann::ordered_json& event, RankReport& report) {
  const std::string kind = event.at("event");
  if (kind == "start") {
    report.channel.started = true;
  } else if (kind == "torch") {
    report.channel.torch_version = event.at("version");
  } else if (kind == "check") {
    report.channel.checks.push_back({.name = event.at("name"),
                                     .ok = event.at("ok"),
                                     .detail = event.at("detail"),
                                     .time = event.at("time")});
  } else if (kind == "record") {
    report.channel.records.push_back({.name = event.at("name"), .value = event.at("value").dump()});
  } else if (kind == "bench") {
    add_once(report.channel.benchmarks, event.at("name").get<std::string>());
  } else if (kind == "exception" && report.channel.chain.empty()) {
    report.channel.chain = event.at("chain");
    report.channel.raised_at = event.at("time");
  } else if (kind == "raised" || kind == "test-failed") {
    report.channel.raised.push_back(
        {.chain = event.at("chain"), .time = event.at("time"), .test = event.value("test", "")});
  } else if (kind == "test-ran") {
    report.channel.ran_a_test = true;
  } else if (kind == "test-skipped") {
    report.channel.skipped_tests.push_back(event.at("test"));
  } else if (kind == "calls") {
    for (const auto& call : event.at("calls")) {
      report.channel.calls.push_back({.function = call, .depth = call.at("depth")});
    }
  } else if (kind == "end") {
    report.channel.cpu_seconds = event.at("cpu");
    report.channel.files = event.at("files");
  } else if (kind == "gpu") {
    report.channel.took_a_gpu = true;
  } else if (kind == "unforkable") {
    report.channel.unforkable = event.at("reason");
  } else if (kind == "error") {
    report.channel.fixture_error = event.at("message");
  }
  report.channel.reported_failure = report.channel.reported_failure || kind == "exception" ||
                                    kind == "error" || kind == "stopped";
}

}  // namespace

size_t read_events(std::string_view text, RankReport& report) {
  size_t used = 0;
  for (size_t end = 0; (end = text.find('\n', used)) != std::string_view::npos; used = end + 1) {
    try {
      add_event(nlohmann::ordered_json::parse(valid_utf8(text.substr(used, end - used))), report);
    } catch (const nlohmann::json::exception& problem) {
      throw Error(std::string("a rank's report is damaged: ") + problem.what());
    }
  }
  return used;
}

}  // namespace torchrepro
