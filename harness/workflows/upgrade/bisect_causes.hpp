// Finds the release at which each cause of an upgrade's failures began.
#pragma once

#include "impact/findings.hpp"
#include "prove/find_cause.hpp"
#include "upgrade/row_runner.hpp"

namespace torchrepro {

struct CauseSearch {
  TorchRequest good;
  TorchRequest bad;
  std::vector<TorchRequest> limits;  // Only these versions are tried, if there are any.
  ProofSettings proof;
};

// Fills in the boundary and the proof of each cause whose example comes from this target. A version
// is probed once for all the causes, with one test of each.
void bisect_causes(RowRunner& runner, const CauseSearch& search, const TargetChanges& changes,
                   std::vector<FailureCause>& causes);

}  // namespace torchrepro
