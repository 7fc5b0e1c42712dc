// Finds, among everything that went wrong on a cell's ranks, what went wrong first.
#pragma once

#include <vector>

#include "types/result.hpp"

namespace torchrepro {

// Whether a fault is only a consequence of another rank's exit.
enum class SecondaryFailure { kNo, kPerhaps, kYes };

struct Fault {
  Outcome outcome = Outcome::kFailed;
  Failure failure;
  double time = 0;
  SecondaryFailure secondary = SecondaryFailure::kNo;
  bool is_only_slow = false;  // Some rank was still computing when the time ran out.
};

// Whether an exception in the chain says that another rank exited or never answered.
bool mentions_lost_peer(const Chain& chain);

// Whether the rank was stopped in the middle of importing one of torch's modules.
bool is_importing_torch(const Failure& failure);

// Returns the faults with the root cause first, or none if the cell passed.
std::vector<Fault> faults_in(const Observation& observation);

}  // namespace torchrepro
