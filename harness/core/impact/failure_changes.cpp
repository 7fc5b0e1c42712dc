#include "impact/failure_changes.hpp"

#include <algorithm>
#include <map>

#include "judge/failure_signature.hpp"

namespace torchrepro {
namespace {

// Splits a result into one copy for each test that failed.
std::vector<Result> one_by_one(const Result& result) {
  if (!result.judgement.failure) return {};
  const Failure& whole = *result.judgement.failure;
  Failure first = whole;
  first.others.clear();
  first.other_tests.clear();
  std::vector<Result> failures = {result};
  failures.front().judgement.failure = first;
  for (size_t i = 0; i < whole.others.size(); ++i) {
    const Chain& chain = whole.others[i];
    if (chain.empty()) continue;
    failures.push_back(failures.front());
    failures.back().judgement.failure =
        Failure{.type = chain.front().type,
                .message = chain.front().message,
                .chain = chain,
                .test = i < whole.other_tests.size() ? whole.other_tests[i] : ""};
  }
  return failures;
}

std::string test_of(const Result& failed) {
  return failed.judgement.failure ? failed.judgement.failure->test : "";
}

}  // namespace

FailureChanges failure_changes(const Result& before, const Result& after) {
  std::map<std::string, std::vector<FailureSignature>> old;
  for (const Result& each : one_by_one(before)) old[test_of(each)].emplace_back(each);
  // If pytest cannot collect a file, it runs no test at all.
  const bool tests_ran = std::ranges::all_of(
      old, [](const auto& each) { return each.first.find("::") != std::string::npos; });
  FailureChanges changes;
  for (Result& each : one_by_one(after)) {
    const std::string test = test_of(each);
    const auto same = old.find(test);
    const FailureSignature signature(each);
    const auto resembles = [&signature](const FailureSignature& was) {
      return was.is_seen_in(signature);
    };
    if (same != old.end() && std::ranges::any_of(same->second, resembles)) continue;
    const bool is_new = old.empty() || (same == old.end() && tests_ran && !test.empty());
    (is_new ? changes.started : changes.changed).push_back(std::move(each));
  }
  return changes;
}

}  // namespace torchrepro
