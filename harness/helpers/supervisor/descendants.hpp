// Signals, reaps and kills the descendants of this process. This process must be a subreaper, so
// that no descendant can leave the tree.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

namespace torchrepro::supervisor {

void signal_descendants(int signal_number);

// Collects a child that has ended, and returns its wait status.
int reap(pid_t child, rusage* usage = nullptr);

// Returns a child that has ended, or 0. The child stays unreaped, so its id cannot be reused.
pid_t ended_child();

// Kills descendants until none is left or the rest cannot be killed. Returns whether any was
// running.
bool kill_descendants();

}  // namespace torchrepro::supervisor
