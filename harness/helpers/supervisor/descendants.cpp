#include "supervisor/descendants.hpp"

#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace torchrepro::supervisor {
namespace {

using ByParent = std::multimap<pid_t, pid_t>;

// Reads each process's stat file, because many kernels have no `children` file.
ByParent all_processes() {
  ByParent processes;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const std::string name = entry.path().filename();
    if (name.find_first_not_of("0123456789") != std::string::npos) continue;
    std::ostringstream whole;
    whole << std::ifstream(entry.path() / "stat").rdbuf();
    const std::string stat = whole.str();
    // The fields follow the process's name, which may contain any character.
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    char state = 0;
    if (pid_t parent = 0; fields >> state >> parent) processes.emplace(parent, std::stoi(name));
  }
  return processes;
}

std::vector<pid_t> take_children(ByParent& processes, pid_t parent) {
  std::vector<pid_t> children;
  while (const auto found = processes.extract(parent)) children.push_back(found.mapped());
  return children;
}

bool has_children() {
  siginfo_t any{};
  return waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) == 0;
}

}  // namespace

void signal_descendants(int signal_number) {
  ByParent processes = all_processes();
  for (std::vector<pid_t> waiting = {getpid()}; !waiting.empty();) {
    const std::vector<pid_t> children = take_children(processes, waiting.back());
    waiting.pop_back();
    for (const pid_t child : children) {
      // SIGURG asks for the main thread's stack, and kill() could deliver it to any thread.
      if (signal_number == SIGURG) {
        syscall(SYS_tgkill, child, child, signal_number);
      } else {
        kill(child, signal_number);
      }
      waiting.push_back(child);
    }
  }
}

int reap(pid_t child, rusage* usage) {
  // libomp removes this file only when its process exits normally.
  const std::string registration =
      "/dev/shm/__KMP_REGISTERED_LIB_" + std::to_string(child) + "_" + std::to_string(getuid());
  unlink(registration.c_str());
  int status = 0;
  while (wait4(child, &status, 0, usage) < 0 && errno == EINTR) {
  }
  return status;
}

pid_t ended_child() {
  siginfo_t ended{};
  return waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 ? ended.si_pid : 0;
}

// Kills one generation at a time. An unreaped child's id is safe to signal, and its orphans become
// children of this process.
bool kill_descendants() {
  // A process that is stuck in a driver, or belongs to root, must not block the run forever.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  for (bool found_any = false;; found_any = true) {
    while (const pid_t child = ended_child()) reap(child);
    if (!has_children() || std::chrono::steady_clock::now() > deadline) return found_any;
    ByParent processes = all_processes();
    for (const pid_t child : take_children(processes, getpid())) {
      // Kill the whole group, so that a process cannot escape by forking repeatedly.
      if (const pid_t group = getpgid(child); group > 1 && group != getpgrp())
        kill(-group, SIGKILL);
      kill(child, SIGKILL);
    }
    usleep(2000);
  }
}

}  // namespace torchrepro::supervisor
