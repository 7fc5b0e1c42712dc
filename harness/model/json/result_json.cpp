#include "json/result_json.hpp"

#include <array>
#include <cmath>

#include "json/exception_json.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

// Returns "" for a null or missing key. Results that an earlier release wrote lack some keys.
std::string text_at(const Json& json, const char* key) {
  return !json.contains(key) || json.at(key).is_null() ? "" : json.at(key).get<std::string>();
}

using Field = std::pair<const char*, std::string EnvironmentFacts::*>;
constexpr std::array kEnvironmentFields = {
    Field{"id", &EnvironmentFacts::id},           Field{"source", &EnvironmentFacts::source},
    Field{"version", &EnvironmentFacts::version}, Field{"git", &EnvironmentFacts::git},
    Field{"python", &EnvironmentFacts::python},   Field{"numpy", &EnvironmentFacts::numpy},
    Field{"cuda", &EnvironmentFacts::cuda},       Field{"nccl", &EnvironmentFacts::nccl},
    Field{"mkl", &EnvironmentFacts::mkl},         Field{"path", &EnvironmentFacts::path}};

Failure decode_failure(const Json& json) {
  Failure failure{.type = text_at(json, "type"),
                  .message = json.at("message"),
                  .signal = text_at(json, "signal"),
                  .check = text_at(json, "check"),
                  .chain = json.at("chain"),
                  .stack = json.at("stack"),
                  .native_stack = json.value("native_stack", Json::array()),
                  .others = json.value("others", Json::array()),
                  .other_tests = json.value("other_tests", Strings()),
                  .test = text_at(json, "test"),
                  .ending = text_at(json, "ending")};
  for (const Json& each : json.value("waiting", Json::array())) {
    failure.waiting.push_back({.rank = each.at("rank"),
                               .stack = each.at("stack"),
                               .native_stack = each.at("native_stack"),
                               .was_working = each.value("working", false)});
  }
  if (!json.at("rank").is_null()) failure.rank = json.at("rank").get<int>();
  return failure;
}

// A suite may have many thousands of tests, so a field that has its usual value is left out.
Json encode_test(const TestResult& test) {
  Json json = {{"id", test.id},
               {"outcome", name_of(test.outcome)},
               {"seconds", std::round(test.seconds * 1000) / 1000}};
  if (test.is_group) json["group"] = true;
  if (!test.reason.empty()) json["reason"] = test.reason;
  if (test.skipped_subtests > 0) json["skipped_subtests"] = test.skipped_subtests;
  for (const TestFailure& each : test.failures) {
    Json& failure = json["failures"].emplace_back(to_json(each.failure));
    failure.update({{"outcome", name_of(each.outcome)}, {"subtest", text_or_null(each.subtest)}});
  }
  return json;
}

TestResult decode_test(const Json& json) {
  TestResult test{.id = json.at("id"),
                  .outcome = test_outcome_named(json.at("outcome")),
                  .seconds = json.at("seconds"),
                  .is_group = json.value("group", false),
                  .reason = text_at(json, "reason"),
                  .skipped_subtests = json.value("skipped_subtests", 0)};
  for (const Json& each : json.value("failures", Json::array())) {
    test.failures.push_back({.outcome = outcome_named(each.at("outcome")),
                             .failure = decode_failure(each),
                             .subtest = text_at(each, "subtest")});
  }
  return test;
}

Json encode_same_across(const SameAcross& same) {
  if (same.axes.empty()) return nullptr;
  return {
      {"axes", same.axes}, {"rtol", same.tolerance.relative}, {"atol", same.tolerance.absolute}};
}

Json encode(const Result& result) {
  const GpuFacts& gpus = result.provenance.gpus;
  const RunCounts& counts = result.counts;
  Json records = Json::array();
  for (const Record& record : result.reported.records) {
    records.push_back(
        {{"name", record.name}, {"value", Json::parse(record.value)}, {"rank", record.rank}});
    if (!record.test.empty()) records.back()["test"] = record.test;
  }
  Json tests = Json::array();
  for (const TestResult& test : result.reported.tests) tests.push_back(encode_test(test));
  Json cell = {
      {"case", result.key.case_name},
      {"variant", result.key.variant},
      {"torch", result.key.torch},
      {"device", result.key.device},
      {"ranks", result.key.ranks},
      {"folder", result.key.folder},
      {"env", to_json(result.environment)},
      {"gpus",
       gpus.devices.empty()
           ? Json()
           : Json{{"devices", gpus.devices}, {"model", gpus.model}, {"driver", gpus.driver}}},
      {"job", text_or_null(result.provenance.job)},
      {"outcome", result.judgement.outcome ? Json(name_of(*result.judgement.outcome)) : Json()},
      {"verdict", name_of(result.judgement.verdict)},
      {"reason", text_or_null(result.judgement.reason)},
      {"cached", result.provenance.cached},
      {"forked", result.provenance.forked},
      {"confirmed", result.provenance.confirmed},
      {"runs", counts.runs},
      {"failed_runs", counts.failed_runs},
      {"failure_rate", counts.runs > 0 ? Json(1.0 * counts.failed_runs / counts.runs) : Json()},
      {"seconds", std::round(result.usage.seconds * 1000) / 1000},
      {"cpu_seconds", std::round(result.usage.cpu_seconds * 1000) / 1000},
      {"peak_bytes", std::llround(result.usage.peak_bytes)},
      {"expected", result.judgement.expected},
      {"failure", result.judgement.failure ? to_json(*result.judgement.failure) : Json()},
      {"checks", result.reported.checks},
      {"records", records},
      {"benchmarks", result.reported.benchmarks},
      {"skipped_tests", result.reported.skipped_tests},
      {"tests", std::move(tests)},
      {"warnings", result.reported.warnings},
      {"same_across", encode_same_across(result.judgement.same_across)},
      {"caveats", result.reported.caveats},
      {"inputs",
       {{"fingerprint", text_or_null(result.provenance.inputs.fingerprint)},
        {"files", result.provenance.inputs.files}}},
      {"logs", result.provenance.logs},
      {"command", text_or_null(result.provenance.command)}};
  if (counts.forked_runs > 0) cell["forked_runs"] = counts.forked_runs;
  if (result.key.nodes > 1)
    cell.update({{"nodes", result.key.nodes}, {"hosts", result.provenance.hosts}});
  return cell;
}

Result decode(const Json& json) {
  Result result{
      .key = {.case_name = json.at("case"),
              .variant = json.at("variant"),
              .torch = json.at("torch"),
              .device = json.at("device"),
              .ranks = json.at("ranks"),
              .nodes = json.value("nodes", 1),
              .folder = json.at("folder")},
      .judgement = {.verdict = verdict_named(json.at("verdict")),
                    .reason = text_at(json, "reason"),
                    .expected = json.at("expected")},
      .reported = {.checks = json.at("checks"),
                   .benchmarks = json.value("benchmarks", Strings()),
                   .skipped_tests = json.value("skipped_tests", Strings()),
                   .caveats = json.value("caveats", Strings())},
      .usage = {.seconds = json.at("seconds"),
                .cpu_seconds = json.value("cpu_seconds", 0.0),
                .peak_bytes = json.value("peak_bytes", 0.0)},
      .counts = {.runs = json.value("runs", json.at("outcome").is_null() ? 0 : 1),
                 .failed_runs = json.value("failed_runs", json.at("failure").is_null() ? 0 : 1),
                 .forked_runs = json.value("forked_runs", 0)},
      .provenance = {.job = text_at(json, "job"),
                     .hosts = json.value("hosts", Strings()),
                     .forked = json.value("forked", false),
                     .confirmed = json.value("confirmed", false),
                     .pruned = json.value("pruned", false),
                     .logs = json.at("logs"),
                     .command = text_at(json, "command")}};
  for (const auto& [key, field] : kEnvironmentFields)
    result.environment.*field = text_at(json.at("env"), key);
  if (const Json gpus = json.value("gpus", Json()); !gpus.is_null()) {
    result.provenance.gpus = {
        .devices = gpus.at("devices"), .model = gpus.at("model"), .driver = gpus.at("driver")};
  }
  if (json.contains("inputs")) {
    result.provenance.inputs = {.fingerprint = text_at(json.at("inputs"), "fingerprint"),
                                .files = json.at("inputs").at("files")};
  }
  result.environment.packages = json.at("env").value("packages", Variables());
  if (!json.at("outcome").is_null()) result.judgement.outcome = outcome_named(json.at("outcome"));
  if (!json.at("failure").is_null()) result.judgement.failure = decode_failure(json.at("failure"));
  for (const Json& record : json.at("records")) {
    result.reported.records.push_back({.name = record.at("name"),
                                       .value = record.at("value").dump(),
                                       .rank = record.at("rank"),
                                       .test = text_at(record, "test")});
  }
  for (const Json& test : json.value("tests", Json::array()))
    result.reported.tests.push_back(decode_test(test));
  result.reported.warnings = json.value("warnings", Json::array());
  if (const Json same = json.value("same_across", Json()); !same.is_null()) {
    result.judgement.same_across = {
        .axes = same.at("axes"),
        .tolerance = {.relative = same.at("rtol"), .absolute = same.at("atol")}};
  }
  return result;
}

}  // namespace

Json to_json(const EnvironmentFacts& facts) {
  Json json;
  for (const auto& [key, field] : kEnvironmentFields) json[key] = text_or_null(facts.*field);
  json["packages"] = facts.packages;
  return json;
}

Json to_json(const Failure& failure) {
  Json waiting = Json::array();
  for (const Waiting& each : failure.waiting) {
    waiting.push_back({{"rank", each.rank},
                       {"stack", each.stack},
                       {"native_stack", each.native_stack},
                       {"working", each.was_working}});
  }
  return {{"type", text_or_null(failure.type)},
          {"message", failure.message},
          {"rank", failure.rank ? Json(*failure.rank) : Json()},
          {"signal", text_or_null(failure.signal)},
          {"check", text_or_null(failure.check)},
          {"chain", failure.chain},
          {"stack", failure.stack},
          {"native_stack", failure.native_stack},
          {"waiting", waiting},
          {"others", failure.others},
          {"other_tests", failure.other_tests},
          {"test", text_or_null(failure.test)},
          {"ending", text_or_null(failure.ending)}};
}

std::string result_to_json(const Result& result) { return dump_line(encode(result)); }

Result result_from_json(const std::string& text) {
  try {
    return decode(Json::parse(text));
  } catch (const Json::exception& problem) {
    throw Error(std::string("a stored result is damaged: ") + problem.what());
  }
}

Json run_to_json(const std::vector<Result>& results, const fs::path& results_folder) {
  Json cells = Json::array();
  for (const Result& result : results) cells.push_back(encode(result));
  return {{"schema", kSchema}, {"results", results_folder.string()}, {"cells", std::move(cells)}};
}

}  // namespace torchrepro
