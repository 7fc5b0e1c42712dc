// Renders the text that `upgrade` prints.
#pragma once

#include "reporters/output.hpp"
#include "reporters/sweep_report.hpp"
#include "types/reporter.hpp"
#include "upgrade/upgrade.hpp"

namespace torchrepro {

class UpgradeReporter : public Reporter {
 public:
  UpgradeReporter(const UpgradeCases& cases, const UpgradeFindings& findings, Terminal terminal,
                  BisectHint hint)
      : cases_(&cases), findings_(&findings), terminal_(terminal), hint_(std::move(hint)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  const UpgradeCases* cases_;
  const UpgradeFindings* findings_;
  Terminal terminal_;
  BisectHint hint_;
};

}  // namespace torchrepro
