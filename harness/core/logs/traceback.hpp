// Reads Python's tracebacks out of text. This is only the fallback: an exception that a rank
// reports itself has the contexts that Python leaves out when printing.
#pragma once

#include <string>
#include <vector>

#include "types/observation.hpp"

namespace torchrepro {

// In the order in which they were printed. Rank prefixes and colours are passed over.
std::vector<Chain> tracebacks_in(const std::string& text);

}  // namespace torchrepro
