// What `upgrade` prints and writes.
#pragma once

#include "impact/impact.hpp"
#include "reporters/sweep_report.hpp"

namespace torchrepro {

struct UpgradeReport {
  std::vector<Impact> impacts;
  const std::vector<Result>* results = nullptr;
  std::vector<int64_t> ids;                  // the store's; 0 if not stored
  const std::vector<Case>* known = nullptr;  // in which to look up an undocumented failure
};

std::string render_upgrade(const UpgradeReport& report, const BisectHint& hint, Style style);
Json upgrade_to_json(const UpgradeReport& report);

}  // namespace torchrepro
