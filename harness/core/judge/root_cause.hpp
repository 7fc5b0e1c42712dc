// Finds, among everything that went wrong on a cell's ranks, what went wrong first.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// Whether a fault only follows from another rank's going away.
enum class SecondaryFailure { kNo, kPerhaps, kYes };

struct Fault {
  Outcome outcome = Outcome::kFailed;
  Failure failure;
  double time = 0;
  SecondaryFailure secondary = SecondaryFailure::kNo;
};

// Whether an exception in it says that another rank went away or never answered.
bool mentions_lost_peer(const Chain& chain);

// Whether the rank was stopped in the middle of importing one of torch's modules.
bool is_importing_torch(const Failure& failure);

// The root cause first. Empty if the cell passed.
std::vector<Fault> faults_in(const Observation& observation);

}  // namespace torchrepro
