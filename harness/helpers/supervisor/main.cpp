// The supervisor is the parent of each process that the harness starts. It is a subreaper in its
// own session, so every descendant stays below it and dies with it, even if the harness is killed.
//
//   cell-keeper                   starts the program that the request names
//   cell-keeper PID PIPE [PIPE]   supervises a child that this process forked before its exec
//
// The request comes over a socket, so that `pkill -f torchrepro` does not match the supervisor.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "supervisor/descendants.hpp"
#include "supervisor/watch.hpp"

namespace torchrepro::supervisor {
namespace {

// Forks. The child continues as the supervisor. The parent stays as a guard: a second subreaper, in
// case a rank kills the supervisor.
void fork_guard() {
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

// This function returns only on failure.
void exec_program(StartRequest request, const std::array<int, 2>& streams, pid_t supervisor) {
  if (!request[kPidVariable].empty()) {
    request.push_back(request[kPidVariable] + "=" + std::to_string(getpid()));
  }
  std::vector<char*> words;
  for (size_t i = kFieldCount; i < request.size(); ++i) words.push_back(request[i].data());
  const int arguments = std::stoi(request[kArgumentCount]);
  words.insert(words.begin() + arguments, nullptr);
  words.push_back(nullptr);

  // Reset the signals that our caller ignored or blocked, so that a case behaves as in a terminal.
  for (int each = 1; each < NSIG; ++each) std::signal(each, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  if (sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && setsid() >= 0 &&
      prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == supervisor &&
      dup2(streams[0], STDOUT_FILENO) >= 0 && dup2(streams[1], STDERR_FILENO) >= 0 &&
      (request[kFolder].empty() || chdir(request[kFolder].c_str()) == 0)) {
    execve(request[kProgram].c_str(), words.data(), &words.at(arguments + 1));
  }
}

// Opens the child's standard output and error. With a log they are pipes, so that the supervisor
// can cap the output. Otherwise they are the files themselves.
std::array<int, 2> open_streams(const StartRequest& request, Supervised& supervised) {
  std::array<int, 2> streams = {-1, -1};
  for (size_t i = 0; i < streams.size(); ++i) {
    const std::string& file = request[kOutput + i];
    if (i > 0 && file.empty()) {
      streams[1] = fcntl(streams[0], F_DUPFD_CLOEXEC, 0);
    } else if (request[kLog].empty()) {
      streams.at(i) = open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    } else if (std::array<int, 2> ends{}; pipe2(ends.data(), O_CLOEXEC) == 0) {
      supervised.pipes.at(i) = ends[0];
      streams.at(i) = ends[1];
    }
  }
  return streams;
}

// Starts the program. Returns 0, or errno on failure.
int start(const StartRequest& request, Supervised& supervised) {
  const std::array<int, 2> streams = open_streams(request, supervised);
  // A successful exec closes this pipe, and a failed one writes errno to it.
  std::array<int, 2> failure{};
  if (streams[0] < 0 || streams[1] < 0 || pipe2(failure.data(), O_CLOEXEC) != 0) return errno;
  const pid_t supervisor = getpid();
  supervised.pid = fork();
  if (supervised.pid < 0) return errno;
  int cause = 0;
  if (supervised.pid == 0) {
    exec_program(request, streams, supervisor);
    cause = errno;
    _exit(write(failure[1], &cause, sizeof cause) < 0 ? 126 : 127);
  }
  for (const int child_end : {STDIN_FILENO, streams[0], streams[1], failure[1]}) close(child_end);
  return receive_all(failure[0], &cause, sizeof cause) ? cause : 0;
}

int supervise(const std::vector<std::string>& arguments) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // An inherited SIG_IGN would discard exit statuses.
  fcntl(kSocket, F_SETFD, FD_CLOEXEC);
  if (arguments.empty()) fork_guard();
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  const StartRequest request = receive_request(kSocket);
  Supervised supervised;
  int error = 0;
  if (request.size() < kFieldCount) {
    error = EINVAL;
  } else if (arguments.empty()) {
    error = start(request, supervised);
  } else {
    const int errors = arguments.size() > 2 ? std::stoi(arguments[2]) : -1;
    supervised = {.pid = std::stoi(arguments.at(0)), .pipes = {std::stoi(arguments.at(1)), errors}};
  }
  send_all(kSocket, &error, sizeof error);
  if (error != 0) {
    kill_descendants();
    return 1;
  }
  const ExitReport report = watch(supervised, request);
  send_all(kSocket, &report, sizeof report);
  return 0;
}

}  // namespace
}  // namespace torchrepro::supervisor

int main(int argc, char** argv) {
  try {
    // _exit skips LeakSanitizer, which would stop this process and hang if the harness continued
    // it.
    _exit(torchrepro::supervisor::supervise({argv + 1, argv + argc}));
  } catch (const std::exception&) {
    torchrepro::supervisor::kill_descendants();
    return 1;
  }
}
