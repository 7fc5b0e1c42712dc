// Recognises failures that come from how an environment was put together, and not from torch.
#pragma once

#include "types/cell.hpp"
#include "types/result.hpp"

namespace torchrepro {

// Returns what is wrong with the environment of a cell that has failed, or "" if nothing shows.
std::string why_environment_is_broken(const Cell& cell, const Result& failed);

}  // namespace torchrepro
