// Chooses the cases that an upgrade runs, and runs them on the old torch and the new.
#pragma once

#include "run/run_request.hpp"
#include "types/case.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

struct UpgradeCases {
  std::vector<Case> to_run;  // The user's targets come first, and then the catalogue's cases.
  std::vector<Case> known;   // An undocumented failure is looked up in these.
  Strings left_out;          // These lines say which of the catalogue's cases do not run, and why.
};

// Without `groups`, it chooses the catalogue's cases that document a failure and install nothing.
UpgradeCases cases_for_upgrade(const std::vector<Case>& own, const Strings& groups,
                               bool with_catalogue);

// The request names the old torch and then the new one. Throws UsageError if they are the same.
FinishedRun run_upgrade(const RunRequest& request, Reporter& reporter);

}  // namespace torchrepro
