// Looks up how a test ended in one result, even if only its file or its class has an entry there.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "types/result.hpp"

namespace torchrepro {

// This id stands for all that a target does outside its tests. For a script, that is everything.
constexpr const char* kWholeTarget = "";

// The result must outlive the index.
class TestIndex {
 public:
  explicit TestIndex(const Result& result);

  // A test that the result does not know is `not-run`. It then has the failure of the whole
  // target, if that kept every test from running.
  [[nodiscard]] TestResult find(const std::string& id) const;

  // Whether the result has an entry for the test, or for a group that holds it.
  [[nodiscard]] bool knows(const std::string& id) const;

  // Whether `id` is a file or a class of which the result lists tests.
  [[nodiscard]] bool has_tests_in(const std::string& id) const { return groups_.contains(id); }

 private:
  [[nodiscard]] const TestResult* entry_for(const std::string& id) const;
  [[nodiscard]] TestResult whole_target() const;

  const Result* result_;
  std::unordered_map<std::string, const TestResult*> tests_;
  std::unordered_set<std::string> groups_;
};

}  // namespace torchrepro
