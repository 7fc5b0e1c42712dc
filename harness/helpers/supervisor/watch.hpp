// Watches a process until it and all its descendants have ended.
#pragma once

#include <sys/types.h>

#include <array>

#include "supervisor/protocol.hpp"

namespace torchrepro::supervisor {

struct Supervised {
  pid_t pid = -1;
  std::array<int, 2> pipes = {-1, -1};  // These carry its standard output and error, or are -1.
};

// Forwards the harness's signals and copies the process's output. SIGCHLD must be blocked.
ExitReport watch(const Supervised& supervised, const StartRequest& request);

}  // namespace torchrepro::supervisor
