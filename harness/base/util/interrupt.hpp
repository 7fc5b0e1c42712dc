// Ctrl-C as an exception, so that destructors stop child processes and remove scratch files.
#pragma once

#include <stop_token>

namespace torchrepro {

// From now on SIGINT, SIGTERM and SIGHUP are noted instead of ending the process.
void watch_for_interrupts();

// The signal that was noted, or 0.
int interrupting_signal();

// From now on a request to stop interrupts the calling thread, and no other.
void interrupt_this_thread_on(std::stop_token stop);

// While it lives, an interrupt is noted and does not stop the calling thread.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

bool is_interrupted();
void throw_if_interrupted();

// One beat of a polling loop. Throws Error after an interrupt.
void pause_briefly();

// Seconds on CLOCK_MONOTONIC, which is also the clock of the ranks' events.
double monotonic_seconds();

}  // namespace torchrepro
