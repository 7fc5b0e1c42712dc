// Renders the text that `upgrade` prints.
#pragma once

#include "reporters/output.hpp"
#include "reporters/upgrade_suite_text.hpp"
#include "types/reporter.hpp"
#include "upgrade/upgrade.hpp"

namespace torchrepro {

class UpgradeReporter : public Reporter {
 public:
  UpgradeReporter(const UpgradeCases& cases, const UpgradeFindings& findings, Terminal terminal,
                  UpgradeHints hints)
      : cases_(&cases), findings_(&findings), terminal_(terminal), hints_(std::move(hints)) {}

  void run_finished(const FinishedRun& run) override;

 private:
  const UpgradeCases* cases_;
  const UpgradeFindings* findings_;
  Terminal terminal_;
  UpgradeHints hints_;
};

}  // namespace torchrepro
