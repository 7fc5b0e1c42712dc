// The exit status of a script or command says only whether it failed. This works out why.
#pragma once

#include "types/observation.hpp"

namespace torchrepro {

// Blames the first test that raised, if the rank or a test run inside it failed, and the rank has
// no exception of its own. This applies to cases as well.
void blame_failed_test(RankReport& report);

// Fills in the cause of a failure that neither the rank's own process nor a test reported. It uses
// the exceptions of the rank's subprocesses, or else the end of its output. A rank that passed
// still passes.
void add_evidence(RankReport& report, const std::string& errors, const std::string& output = "");

}  // namespace torchrepro
