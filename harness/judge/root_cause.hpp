// Finds, among everything that went wrong on a cell's ranks, what went wrong first.
#pragma once

#include <vector>

#include "judge/result.hpp"

namespace torchrepro {

struct Fault {
  Outcome outcome = Outcome::kFailed;
  Failure failure;
  double time = 0;
  bool lost_a_peer = false;  // most likely the echo of another rank's fault
};

// Whether the exception says only that another rank went away or never answered.
bool is_transport_error(const Chain& chain);

// The root cause first. Empty if the cell passed.
std::vector<Fault> faults_in(const Observation& observation);

}  // namespace torchrepro
