#include "util/interrupt.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "util/error.hpp"

namespace torchrepro {
namespace {

std::atomic<int> received_signal{0};
thread_local std::stop_token own_stop;
thread_local int uninterrupted_depth = 0;

void record_signal(int signal_number) { received_signal = signal_number; }

}  // namespace

void watch_for_interrupts() {
  std::signal(SIGINT, record_signal);
  std::signal(SIGTERM, record_signal);
  if (std::signal(SIGHUP, record_signal) == SIG_IGN)
    std::signal(SIGHUP, SIG_IGN);  // This respects nohup.
  std::signal(SIGPIPE, SIG_IGN);   // A closed pipe must not lose the results.
  std::signal(SIGXFSZ, SIG_IGN);   // A write past the limit on file sizes then fails with an error.
  std::signal(SIGCHLD, SIG_DFL);   // An inherited SIG_IGN would discard exit statuses.
}

void end_on_interrupts() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  throw_if_interrupted();
}

int interrupting_signal() { return received_signal; }

void interrupt_this_thread_on(std::stop_token stop) { own_stop = std::move(stop); }

Uninterrupted::Uninterrupted() { ++uninterrupted_depth; }

Uninterrupted::~Uninterrupted() { --uninterrupted_depth; }

bool is_interrupted() {
  return uninterrupted_depth == 0 && (received_signal != 0 || own_stop.stop_requested());
}

void throw_if_interrupted() {
  if (is_interrupted()) throw Error("interrupted");
}

void pause_briefly() {
  throw_if_interrupted();
  std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

double monotonic_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace torchrepro
