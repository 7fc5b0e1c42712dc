// Renders the text that `upgrade` prints, and the field that it adds to the JSON document.
#pragma once

#include "reporters/output.hpp"
#include "reporters/sweep_report.hpp"
#include "types/reporter.hpp"
#include "upgrade/upgrade.hpp"

namespace torchrepro {

Json upgrade_to_json(const UpgradeCases& cases, const Matrix& matrix);

class UpgradeReporter : public Reporter {
 public:
  UpgradeReporter(const UpgradeCases& cases, Terminal terminal, BisectHint hint)
      : cases_(&cases), terminal_(terminal), hint_(std::move(hint)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  const UpgradeCases* cases_;
  Terminal terminal_;
  BisectHint hint_;
};

}  // namespace torchrepro
