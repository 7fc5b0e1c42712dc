// Compares each test of a target on two versions of torch.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "impact/effect.hpp"
#include "impact/test_index.hpp"

namespace torchrepro {

struct TestChange {
  TestResult before;  // The two ids differ only if they hold something such as an address.
  TestResult after;
  Effect effect = Effect::kUnaffected;
  std::optional<TestFailure> failure;       // Only the new version has this failure.
  std::vector<TestFailure> other_failures;  // So it has these, in other subtests.

  // The comparison leaves these to the steps that follow it.
  bool needs_other_tests = false;  // It ends so only when the whole suite runs.
  std::string note;                // This says what running it again showed.
  Blame blame = Blame::kTorch;
  std::optional<size_t> cause;
  std::vector<size_t> other_causes;  // There is one for each of the other failures.
  bool is_accepted = false;
  bool is_red = false;

  [[nodiscard]] const std::string& id() const { return after.id; }
  [[nodiscard]] const TestResult& on(size_t column) const {
    return column == kOldTorch ? before : after;
  }

  // Returns the failure that has this cause, or null.
  [[nodiscard]] const TestFailure* failure_with(size_t wanted) const;

  // Whether the two versions were seen to differ.
  [[nodiscard]] bool differs() const { return gets_worse() || effect == Effect::kStopsFailing; }
  [[nodiscard]] bool gets_worse() const {
    return effect == Effect::kStartsFailing || effect == Effect::kStopsRunning ||
           effect == Effect::kFailsDifferently;
  }
};

// Returns a change for each test that either result has, in the order of the old one. The whole
// target comes first, if it fails outside its tests on either version. The functions in
// `with_random_ids` have their tests paired in order, wherever an id is on one version only.
std::vector<TestChange> compare_tests(const Result& before, const Result& after,
                                      const std::set<std::string>& with_random_ids = {});

// Returns a test's id without its parameters.
inline std::string function_of(const std::string& id) { return id.substr(0, id.find('[')); }

bool has_failure(const TestResult& test, const TestFailure& wanted);

// Whether `again` has the outcome of `first` and, if that failed, each of its failures.
bool ends_alike(const TestResult& first, const TestResult& again);

}  // namespace torchrepro
