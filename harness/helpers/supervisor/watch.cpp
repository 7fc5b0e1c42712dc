#include "supervisor/watch.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

#include <algorithm>
#include <csignal>

#include "supervisor/capped_file.hpp"
#include "supervisor/descendants.hpp"

namespace torchrepro::supervisor {
namespace {

constexpr size_t kMiB = 1U << 20U;

class Output {
 public:
  Output(const Kept& kept, const Orders& orders)
      : pipes_(kept.pipes),
        log_(orders[kLog], kMiB),
        // A bisection compares standard output, so more of that is kept.
        alone_{CappedFile(orders[kOutput], 4 * kMiB), CappedFile(orders[kErrors], kMiB)} {
    for (const int pipe : pipes_) {
      if (pipe >= 0) fcntl(pipe, F_SETFL, O_NONBLOCK);
    }
  }

  [[nodiscard]] int pipe(size_t stream) const { return pipes_.at(stream); }

  // Output first, so that a traceback comes after what was printed just before it.
  bool copy_some() {
    const bool output = copy_from(0);
    return copy_from(1) || output;
  }

  int finish() {
    // Bounded, since a writer that could not be killed may never stop.
    for (int round = 0; round < 64 && copy_some(); ++round) {
    }
    return std::max({log_.finish(), alone_[0].finish(), alone_[1].finish()});
  }

 private:
  bool copy_from(size_t stream) {
    int& pipe = pipes_.at(stream);
    if (pipe < 0) return false;
    const ssize_t got = read(pipe, block_.data(), block_.size());
    if (got == 0) pipe = -1;
    if (got <= 0) return false;
    log_.add({block_.data(), static_cast<size_t>(got)});
    alone_.at(stream).add({block_.data(), static_cast<size_t>(got)});
    return true;
  }

  std::array<int, 2> pipes_;
  CappedFile log_;
  std::array<CappedFile, 2> alone_;
  std::array<char, 65536> block_{};
};

bool has_ended(pid_t kept) {
  while (const pid_t child = ended_child()) {
    if (child == kept) return true;
    reap(child);
  }
  return false;
}

// False once the harness has let go.
bool obey(pid_t kept) {
  unsigned char order = 0;
  if (!receive_all(kSocket, &order, 1)) return false;
  if (order >= kToAll) {
    signal_descendants(order - kToAll);
  } else {
    kill(-kept, order);
  }
  return true;
}

}  // namespace

Ending watch(const Kept& kept, const Orders& orders) {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  const int children = signalfd(-1, &child_signal, SFD_NONBLOCK);
  Output output(kept, orders);
  bool wanted = true;
  while (wanted && !has_ended(kept.pid)) {
    std::array<pollfd, 4> watched = {{{.fd = kSocket, .events = POLLIN},
                                      {.fd = children, .events = POLLIN},
                                      {.fd = output.pipe(0), .events = POLLIN},
                                      {.fd = output.pipe(1), .events = POLLIN}}};
    poll(watched.data(), watched.size(), 1000);
    for (signalfd_siginfo heard{}; read(children, &heard, sizeof heard) > 0;) {
    }
    output.copy_some();
    if (watched[0].revents != 0) wanted = obey(kept.pid);
  }

  Ending ending{.wait_status = SIGKILL};
  if (wanted) {
    rusage usage{};
    ending.wait_status = reap(kept.pid, &usage);
    ending.peak_bytes = usage.ru_maxrss * 1024;
  }
  ending.left_others = kill_descendants();
  ending.write_error = output.finish();
  return ending;
}

}  // namespace torchrepro::supervisor
