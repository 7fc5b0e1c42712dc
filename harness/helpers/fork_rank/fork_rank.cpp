// The warm interpreter loads this module to fork a rank below a supervisor of its own.
// fixtures/python/torchrepro/_warm.py calls it.
//
// Copying and freeing the page tables of a process that has torch loaded is most of what a fork
// costs. The process between the interpreter and the rank therefore borrows the interpreter's
// memory with vfork, which Python cannot do.

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "supervisor/protocol.hpp"

namespace {

using Pipes = std::array<std::array<int, 2>, 2>;

[[noreturn]] void become_supervisor(const char* program, int socket, pid_t rank, const Pipes& pipes,
                                    int streams) {
  std::array<std::array<char, 16>, 3> numbers{};
  std::array<const char*, 5> words = {torchrepro::supervisor::kProgramName};
  for (int i = 0; i <= streams; ++i) {
    const int number = i == 0 ? rank : pipes[i - 1][0];
    if (i > 0) fcntl(number, F_SETFD, 0);
    std::snprintf(numbers[i].data(), numbers[i].size(), "%d", number);
    words[i + 1] = numbers[i].data();
  }
  dup2(socket, torchrepro::supervisor::kSocket);
  execve(program, const_cast<char* const*>(words.data()), const_cast<char* const*>(&words.back()));
  _exit(1);
}

// Returns only in the rank.
void fork_and_supervise(const char* program, int socket, int streams) {
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  Pipes pipes{};
  for (int i = 0; i < streams; ++i) {
    if (pipe2(pipes[i].data(), O_CLOEXEC) != 0) _exit(1);
  }
  const pid_t rank = fork();
  if (rank < 0) _exit(1);
  if (rank > 0) become_supervisor(program, socket, rank, pipes, streams);
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(pipes[0][1], STDOUT_FILENO);
  dup2(pipes[streams - 1][1], STDERR_FILENO);
  for (int i = 0; i < streams; ++i) {
    for (const int end : pipes[i]) close(end);
  }
}

}  // namespace

// Returns 0 in the rank. In the caller it returns the supervisor's id, or -1. With two streams,
// standard output and standard error have a pipe each. The caller must have a single thread.
extern "C" int torchrepro_fork_rank(const char* supervisor, int socket, int streams) {
  // Linux lets the child do more than exec, while its parent waits.
  // NOLINTBEGIN(*vfork*, *Vfork*, bugprone-unsafe-functions)
  const pid_t middle = vfork();
  if (middle != 0) return middle;
  fork_and_supervise(supervisor, socket, streams);
  return 0;  // Only the rank gets here, and it has its own copy of the stack.
  // NOLINTEND(*vfork*, *Vfork*, bugprone-unsafe-functions)
}
