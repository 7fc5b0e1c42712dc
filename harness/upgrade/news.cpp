#include "upgrade/news.hpp"

#include <algorithm>
#include <map>

#include "judge/symptom.hpp"

namespace torchrepro {
namespace {

std::vector<Result> one_by_one(const Result& result) {
  if (!result.failure) return {};
  const Failure& whole = *result.failure;
  Failure first = whole;
  first.others.clear();
  first.other_tests.clear();
  std::vector<Result> failures = {result};
  failures.front().failure = first;
  for (size_t i = 0; i < whole.others.size(); ++i) {
    const Chain& chain = whole.others[i];
    if (chain.empty()) continue;
    failures.push_back(failures.front());
    failures.back().failure =
        Failure{.type = chain.front().type,
                .message = chain.front().message,
                .chain = chain,
                .test = i < whole.other_tests.size() ? whole.other_tests[i] : ""};
  }
  return failures;
}

std::string test_of(const Result& failed) { return failed.failure ? failed.failure->test : ""; }

}  // namespace

News news_between(const Result& before, const Result& after) {
  std::map<std::string, std::vector<Symptom>> old;
  for (const Result& each : one_by_one(before)) old[test_of(each)].emplace_back(each);
  // After a file that cannot be collected, pytest runs no test.
  const bool tests_ran = std::ranges::all_of(
      old, [](const auto& each) { return each.first.find("::") != std::string::npos; });
  News news;
  for (Result& each : one_by_one(after)) {
    const std::string test = test_of(each);
    const auto same = old.find(test);
    const Symptom symptom(each);
    const auto resembles = [&symptom](const Symptom& was) { return was.is_seen_in(symptom); };
    if (same != old.end() && std::ranges::any_of(same->second, resembles)) continue;
    const bool is_new = old.empty() || (same == old.end() && tests_ran && !test.empty());
    (is_new ? news.started : news.changed).push_back(std::move(each));
  }
  return news;
}

}  // namespace torchrepro
