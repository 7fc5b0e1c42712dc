// Stays with a process until it and all its descendants are gone.
#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "supervisor/protocol.hpp"

namespace torchrepro::supervisor {

using Orders = std::vector<std::string>;

struct Kept {
  pid_t pid = -1;
  std::array<int, 2> pipes = {-1, -1};  // from its standard output and error, where there are any
};

// Passes on the harness's signals and copies the output. SIGCHLD must be blocked.
Ending watch(const Kept& kept, const Orders& orders);

}  // namespace torchrepro::supervisor
