// The keeper: the parent of each process that the harness starts. It is a subreaper in a session
// of its own, so every descendant stays below it and dies with it, even if the harness is killed.
//
//   cell-keeper            starts the program that the orders name
//   cell-keeper PID PIPE   keeps a child that this process forked before it became the keeper
//
// The orders come over a socket, so that `pkill -f torchrepro` finds nothing in its arguments.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "supervisor/descendants.hpp"
#include "supervisor/watch.hpp"

namespace torchrepro::supervisor {
namespace {

Orders receive_orders() {
  size_t size = 0;
  if (!receive_all(kSocket, &size, sizeof size)) return {};
  std::string text(size, '\0');
  if (!receive_all(kSocket, text.data(), size)) return {};
  Orders orders;
  for (size_t at = 0; at < size; at += orders.back().size() + 1) orders.emplace_back(&text[at]);
  return orders;
}

// Leaves this process as a second subreaper above the keeper, in case a rank kills its parent.
void fork_a_guard() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t supervisor = fork();
  if (supervisor <= 0) return;
  close(STDIN_FILENO);
  for (int status = 0; waitpid(supervisor, &status, WUNTRACED) > 0 && WIFSTOPPED(status);) {
    kill(supervisor, SIGCONT);
  }
  kill_descendants();
  _exit(0);
}

// Returns only if it failed.
void become_the_program(Orders orders, const std::array<int, 2>& streams, pid_t supervisor) {
  if (!orders[kPidVariable].empty()) {
    orders.push_back(orders[kPidVariable] + "=" + std::to_string(getpid()));
  }
  std::vector<char*> words;
  for (size_t i = kFields; i < orders.size(); ++i) words.push_back(orders[i].data());
  const int arguments = std::stoi(orders[kArgumentCount]);
  words.insert(words.begin() + arguments, nullptr);
  words.push_back(nullptr);

  // A case must meet signals as it would from a terminal, whatever our caller ignored or blocked.
  for (int each = 1; each < NSIG; ++each) std::signal(each, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  if (sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && setsid() >= 0 &&
      prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor &&
      dup2(streams[0], STDOUT_FILENO) >= 0 && dup2(streams[1], STDERR_FILENO) >= 0 &&
      (orders[kFolder].empty() || chdir(orders[kFolder].c_str()) == 0)) {
    execve(orders[kProgram].c_str(), words.data(), &words.at(arguments + 1));
  }
}

// With a log they are pipes, so that the keeper can cap what comes. Otherwise they are the files.
std::array<int, 2> open_streams(const Orders& orders, Kept& kept) {
  std::array<int, 2> streams = {-1, -1};
  for (size_t i = 0; i < streams.size(); ++i) {
    const std::string& file = orders[kOutput + i];
    if (i > 0 && file.empty()) {
      streams[1] = fcntl(streams[0], F_DUPFD_CLOEXEC, 0);
    } else if (orders[kLog].empty()) {
      streams.at(i) = open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
      kept.pipes.at(i) = ends[0];
      streams.at(i) = ends[1];
    }
  }
  return streams;
}

// Returns 0, or errno.
int start(const Orders& orders, Kept& kept) {
  const std::array<int, 2> streams = open_streams(orders, kept);
  std::array<int, 2> failure{};  // a successful exec closes it; a failed one writes errno to it
  if (streams[0] < 0 || streams[1] < 0 || pipe2(failure.data(), O_CLOEXEC) != 0) return errno;
  const pid_t supervisor = getpid();
  kept.pid = fork();
  if (kept.pid < 0) return errno;
  int cause = 0;
  if (kept.pid == 0) {
    become_the_program(orders, streams, supervisor);
    cause = errno;
    _exit(write(failure[1], &cause, sizeof cause) < 0 ? 126 : 127);
  }
  for (const int given_away : {STDIN_FILENO, streams[0], streams[1], failure[1]}) close(given_away);
  return receive_all(failure[0], &cause, sizeof cause) ? cause : 0;
}

int keep(const std::vector<std::string>& arguments) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // an inherited SIG_IGN would discard exit statuses
  fcntl(kSocket, F_SETFD, FD_CLOEXEC);
  if (arguments.empty()) fork_a_guard();
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const Orders orders = receive_orders();
  Kept kept;
  int error = 0;
  if (orders.size() < kFields) {
    error = EINVAL;
  } else if (arguments.empty()) {
    error = start(orders, kept);
  } else {
    kept = {.pid = std::stoi(arguments.at(0)), .pipes = {std::stoi(arguments.at(1)), -1}};
  }
  send_all(kSocket, &error, sizeof error);
  if (error != 0) {
    kill_descendants();
    return 1;
  }
  const Ending ending = watch(kept, orders);
  send_all(kSocket, &ending, sizeof ending);
  return 0;
}

}  // namespace
}  // namespace torchrepro::supervisor

int main(int argc, char** argv) {
  try {
    // Not `return`: LeakSanitizer would stop this process, and hang if the harness continued it.
    _exit(torchrepro::supervisor::keep({argv + 1, argv + argc}));
  } catch (const std::exception&) {
    torchrepro::supervisor::kill_descendants();
    return 1;
  }
}
