// Writes the script that shows one difference, and needs only torch.
#pragma once

#include "types/call_difference.hpp"

namespace torchrepro {

// What the recorder kept of a sample, beside its tensors.
struct SampleSource {
  std::string source;
  Strings leaves;     // The gradients of these tensors are compared.
  std::string graph;  // A compiled region has its graph's code, and its backend.
  std::string backend;
};

// The script reads NAME.pt, or NAME.RANK.pt on several ranks, from the folder that has its own name
// without ".py". The name "expected" has what the first side computed.
std::string script_for(const CallDifference& difference, const SampleSource& sample,
                       const std::string& first_side);

}  // namespace torchrepro
