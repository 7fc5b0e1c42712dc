// Finds the release at which each difference began, by bisecting its script.
#pragma once

#include "diff/diff_program.hpp"

namespace torchrepro {

// `program` is the target that was compared. The scripts run with its dependencies only if they
// call an operator of one of them.
void bisect_calls(LocalRunner& local, const Case& program, const DiffSettings& settings,
                  const std::vector<TorchRequest>& limits, DiffFindings& findings, Status& status);

}  // namespace torchrepro
