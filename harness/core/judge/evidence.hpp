// A plain target's exit status says whether it failed. This works out how.
#pragma once

#include "types/observation.hpp"

namespace torchrepro {

// Fills in what the rank's own process did not report: from the exceptions of its subprocesses
// and tests, or else from the end of what it wrote. A rank that passed gets no fault.
void add_evidence(RankReport& report, const std::string& errors, const std::string& output = "");

}  // namespace torchrepro
