// The processes below this one. It must be a subreaper, so that none can leave the tree.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

namespace torchrepro::supervisor {

void signal_descendants(int signal_number);

// Collects a child that has ended, and returns its wait status.
int reap(pid_t child, rusage* usage = nullptr);

// A child that has ended, or 0. It stays unreaped, so that no other process can take its id.
pid_t ended_child();

// Returns once there are none, or those that are left cannot be killed. True if any was running.
bool kill_descendants();

}  // namespace torchrepro::supervisor
