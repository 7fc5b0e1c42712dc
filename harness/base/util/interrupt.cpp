#include "util/interrupt.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

#include "util/error.hpp"

namespace torchrepro {
namespace {

std::atomic<int> noted_signal{0};
thread_local std::stop_token own_stop;
thread_local int shelters = 0;

void note(int signal_number) { noted_signal = signal_number; }

}  // namespace

void watch_for_interrupts() {
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
  if (std::signal(SIGHUP, note) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  std::signal(SIGPIPE, SIG_IGN);  // a closed pipe must not cost the results
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would discard exit statuses
}

int interrupting_signal() { return noted_signal; }

void interrupt_this_thread_on(std::stop_token stop) { own_stop = std::move(stop); }

Uninterrupted::Uninterrupted() { ++shelters; }

Uninterrupted::~Uninterrupted() { --shelters; }

bool is_interrupted() { return shelters == 0 && (noted_signal != 0 || own_stop.stop_requested()); }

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
