// The field that `upgrade` adds to the JSON document, and that it keeps in the store for reports.
#pragma once

#include "reporters/upgrade_report.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

Json upgrade_to_json(const UpgradeReport& report);

// Keeps the findings in the store. The two objects must outlive the reporter.
class UpgradeRecorder : public Reporter {
 public:
  UpgradeRecorder(const UpgradeCases& cases, const UpgradeFindings& findings)
      : cases_(&cases), findings_(&findings) {}

  void run_finished(const FinishedRun& run) override;

 private:
  const UpgradeCases* cases_;
  const UpgradeFindings* findings_;
};

}  // namespace torchrepro
