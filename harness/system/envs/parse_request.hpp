// Reads the values of `--torch`.
#pragma once

#include <vector>

#include "types/torch_request.hpp"

namespace torchrepro {

// Each of `lists` is comma-separated. Throws UsageError.
std::vector<TorchRequest> parse_requests(const Strings& lists);

}  // namespace torchrepro
