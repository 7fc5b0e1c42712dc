#include "judge/redact.hpp"

#include <map>

#include "util/json.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

void redact(std::string& text) { text = redacted(std::move(text)); }

void redact(Strings& texts) {
  for (std::string& text : texts) redact(text);
}

void redact(Chain& chain) {
  for (Exception& link : chain) redact(link.message);
}

// Only keys and strings are changed, since a number that has a secret's digits must stay a number.
Json redacted_value(const Json& value) {
  if (value.is_string()) return redacted(value.get<std::string>());
  if (!value.is_structured()) return value;
  Json copy = value.is_array() ? Json::array() : Json::object();
  for (const auto& [key, item] : value.items()) {
    (value.is_array() ? copy.emplace_back() : copy[redacted(key)]) = redacted_value(item);
  }
  return copy;
}

}  // namespace

Failure without_secrets(Failure failure) {
  for (std::string* text : {&failure.message, &failure.check, &failure.test, &failure.ending})
    redact(*text);
  redact(failure.chain);
  for (Chain& other : failure.others) redact(other);
  redact(failure.other_tests);
  return failure;
}

Result without_secrets(Result result) {
  redact(result.judgement.reason);
  if (result.judgement.failure)
    result.judgement.failure = without_secrets(*result.judgement.failure);
  redact(result.reported.caveats);
  redact(result.reported.skipped_tests);
  std::map<std::string, int> uses;  // Two ids may differ only in their secrets.
  for (TestResult& test : result.reported.tests) {
    redact(test.id);
    if (const int use = ++uses[test.id]; use > 1) test.id += " #" + std::to_string(use);
    redact(test.reason);
    for (TestFailure& each : test.failures) {
      redact(each.subtest);
      each.failure = without_secrets(std::move(each.failure));
    }
  }
  for (Warning& warning : result.reported.warnings) redact(warning.message);
  for (Record& record : result.reported.records) {
    redact(record.name);
    redact(record.test);
    if (redacted(record.value) != record.value)
      record.value = dump_line(redacted_value(Json::parse(record.value)));
  }
  return result;
}

}  // namespace torchrepro
