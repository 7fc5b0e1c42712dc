// What the text, the JSON and the JUnit XML of `upgrade` are all made from.
#pragma once

#include "impact/findings.hpp"
#include "match/lookup.hpp"
#include "upgrade/upgrade.hpp"

namespace torchrepro {

// The three objects must outlive the report.
struct UpgradeReport {
  const UpgradeCases* cases;
  const UpgradeFindings* findings;
  const Matrix* matrix;

  [[nodiscard]] const Result& before(size_t row) const { return matrix->at(row, kOldTorch); }
  [[nodiscard]] const Result& after(size_t row) const { return matrix->at(row, kNewTorch); }

  // Returns the column's version, or its environment's id if both columns have the same version.
  [[nodiscard]] std::string name_of_side(size_t column) const;

  // Returns the changes in the impact's rows that are a suite's.
  [[nodiscard]] std::vector<const TargetChanges*> suites_of(const Impact& impact) const;

  // Returns the failures that started or changed on the new torch, or else its whole result.
  [[nodiscard]] std::vector<Result> failures_of(const Impact& impact) const;

  // These return the other cases that document a failure which a target met unexpectedly.
  [[nodiscard]] std::vector<KnownFailure> matching_cases(const Impact& impact) const;
  [[nodiscard]] std::vector<KnownFailure> matching_cases(const FailureCause& cause) const;

  [[nodiscard]] bool is_documented(const Impact& impact) const;

  // Returns the indexes of the causes of the impact's new failures, the largest first.
  [[nodiscard]] std::set<size_t> causes_of(const Impact& impact) const;
};

}  // namespace torchrepro
