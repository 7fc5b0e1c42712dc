#include "impact/test_index.hpp"

#include <algorithm>

#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// Whether the result's failure only follows from those of its tests.
bool is_explained_by_tests(const Result& result) {
  static const Pattern passes_on_a_status("^(SystemExit|CalledProcessError|ChildFailedError)$");
  const Failure& failure = result.judgement.failure.value();
  if (std::ranges::count(result.reported.tests, TestOutcome::kFailed, &TestResult::outcome) == 0)
    return false;
  if (!failure.test.empty()) return true;
  return result.judgement.outcome == Outcome::kFailed &&
         (failure.chain.empty() || !failure.ending.empty() ||
          passes_on_a_status.found_in(failure.type));
}

}  // namespace

TestIndex::TestIndex(const Result& result) : result_(&result) {
  for (const TestResult& test : result.reported.tests) {
    tests_.emplace(test.id, &test);
    for (std::string& group : groups_holding(test.id)) groups_.insert(std::move(group));
  }
}

const TestResult* TestIndex::entry_for(const std::string& id) const {
  if (const auto found = tests_.find(id); found != tests_.end()) return found->second;
  for (const std::string& group : groups_holding(id)) {
    const auto found = tests_.find(group);
    if (found != tests_.end() && found->second->is_group) return found->second;
  }
  return nullptr;
}

bool TestIndex::knows(const std::string& id) const { return entry_for(id) != nullptr; }

TestResult TestIndex::whole_target() const {
  const Judgement& judgement = result_->judgement;
  TestResult whole{.id = kWholeTarget, .seconds = result_->usage.seconds};
  if (!judgement.outcome) {
    whole.reason = judgement.reason;
    if (judgement.verdict == Verdict::kSkipped) whole.outcome = TestOutcome::kSkipped;
  } else if (judgement.failure && !is_explained_by_tests(*result_)) {
    whole.outcome = TestOutcome::kFailed;
    whole.failures = {{.outcome = *judgement.outcome, .failure = *judgement.failure}};
  } else {
    whole.outcome = TestOutcome::kPassed;
  }
  return whole;
}

TestResult TestIndex::find(const std::string& id) const {
  if (id == kWholeTarget) return whole_target();
  if (const TestResult* entry = entry_for(id)) {
    TestResult test = *entry;
    test.is_group = entry->is_group && entry->id == id;
    test.id = id;
    return test;
  }
  if (has_tests_in(id)) return {.id = id, .outcome = TestOutcome::kPassed, .is_group = true};
  TestResult absent{.id = id, .reason = "it was not collected"};
  if (result_->judgement.failure && !has_tests_in(id.substr(0, id.find("::"))))
    absent.reason += "; the command may have ended at an earlier failure";
  if (tests_.empty()) absent.failures = whole_target().failures;
  if (!absent.failures.empty()) absent.reason = "the suite failed before its first test";
  return absent;
}

}  // namespace torchrepro
