// Turns Ctrl-C into an exception, so that destructors stop children and remove scratch files.
#pragma once

#include <stop_token>

namespace torchrepro {

// Makes SIGINT, SIGTERM and SIGHUP set a flag instead of ending the process.
void watch_for_interrupts();

// Lets those signals end the process at once again, for a command that has nothing to clean up.
void end_on_interrupts();

// Returns the signal that was received, or 0.
int interrupting_signal();

// Makes a stop request on `stop` interrupt the calling thread, and no other.
void interrupt_this_thread_on(std::stop_token stop);

// While this object lives, an interrupt is recorded but does not stop the calling thread.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();
};

bool is_interrupted();
void throw_if_interrupted();

// Sleeps for one iteration of a polling loop. Throws Error after an interrupt.
void pause_briefly();

// Returns the seconds on CLOCK_MONOTONIC, which is also the clock of the ranks' events.
double monotonic_seconds();

}  // namespace torchrepro
