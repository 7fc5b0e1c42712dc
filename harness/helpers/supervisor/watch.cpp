#include "supervisor/watch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>

#include "supervisor/capped_file.hpp"
#include "supervisor/descendants.hpp"
#include "supervisor/redactor.hpp"

namespace torchrepro::supervisor {
namespace {

constexpr size_t kMiB = 1U << 20U;

class Output {
 public:
  Output(const Supervised& supervised, const StartRequest& request)
      : pipes_(supervised.pipes),
        redactors_{Redactor(request[kSecrets]), Redactor(request[kSecrets])},
        log_(request[kLog], kMiB),
        // A bisection compares standard output, so more of that is kept.
        separate_{CappedFile(request[kOutput], 4 * kMiB), CappedFile(request[kErrors], kMiB)} {
    for (const int pipe : pipes_) {
      if (pipe >= 0) fcntl(pipe, F_SETFL, O_NONBLOCK);
    }
  }

  [[nodiscard]] int pipe(size_t stream) const { return pipes_.at(stream); }

  // Standard output is copied first, so that a traceback follows what was printed just before it.
  bool copy_some() {
    const bool output = copy_from(0);
    return copy_from(1) || output;
  }

  int finish() {
    // The loop is bounded, because a writer that could not be killed may never stop.
    for (int round = 0; round < 64 && copy_some(); ++round) {
    }
    for (const size_t stream : {0, 1}) write_out(stream, redactors_.at(stream).finish());
    return std::max({log_.finish(), separate_[0].finish(), separate_[1].finish()});
  }

 private:
  bool copy_from(size_t stream) {
    int& pipe = pipes_.at(stream);
    if (pipe < 0) return false;
    const ssize_t got = read(pipe, block_.data(), block_.size());
    if (got == 0) pipe = -1;
    if (got <= 0) return false;
    write_out(stream, redactors_.at(stream).add({block_.data(), static_cast<size_t>(got)}));
    return true;
  }

  void write_out(size_t stream, std::string_view bytes) {
    log_.add(bytes);
    separate_.at(stream).add(bytes);
  }

  std::array<int, 2> pipes_;
  std::array<Redactor, 2> redactors_;
  CappedFile log_;
  std::array<CappedFile, 2> separate_;
  std::array<char, 65536> block_{};
};

bool has_ended(pid_t supervised) {
  while (const pid_t child = ended_child()) {
    if (child == supervised) return true;
    reap(child);
  }
  return false;
}

// Forwards one signal from the harness. Returns false once the harness has closed the socket.
bool forward_signal(pid_t supervised) {
  unsigned char signal_byte = 0;
  if (!receive_all(kSocket, &signal_byte, 1)) return false;
  if (signal_byte >= kAllDescendants) {
    signal_descendants(signal_byte - kAllDescendants);
  } else {
    kill(-supervised, signal_byte);
  }
  return true;
}

}  // namespace

ExitReport watch(const Supervised& supervised, const StartRequest& request) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  const int children = signalfd(-1, &child_signal, SFD_NONBLOCK);
  Output output(supervised, request);
  bool is_connected = true;
  while (is_connected && !has_ended(supervised.pid)) {
    std::array<pollfd, 4> watched = {{{.fd = kSocket, .events = POLLIN},
                                      {.fd = children, .events = POLLIN},
                                      {.fd = output.pipe(0), .events = POLLIN},
                                      {.fd = output.pipe(1), .events = POLLIN}}};
    poll(watched.data(), watched.size(), 1000);
    for (signalfd_siginfo pending{}; read(children, &pending, sizeof pending) > 0;) {
    }
    output.copy_some();
    if (watched[0].revents != 0) is_connected = forward_signal(supervised.pid);
  }

  ExitReport report{.wait_status = SIGKILL};
  if (is_connected) {
    rusage usage{};
    report.wait_status = reap(supervised.pid, &usage);
    report.peak_bytes = usage.ru_maxrss * 1024;
  }
  report.left_processes = kill_descendants();
  report.write_error = output.finish();
  return report;
}

}  // namespace torchrepro::supervisor
