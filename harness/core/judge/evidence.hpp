// The exit status of a script or command says only whether it failed. This works out why.
#pragma once

#include "types/observation.hpp"

namespace torchrepro {

// Fills in the cause of a failure that the rank's own process did not report. It uses the
// exceptions of the rank's subprocesses and tests, or else the end of its output. A rank that
// passed still passes.
void add_evidence(RankReport& report, const std::string& errors, const std::string& output = "");

}  // namespace torchrepro
