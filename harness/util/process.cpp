#include "util/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

std::vector<char*> null_terminated(Strings& strings) {
  std::vector<char*> pointers;
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Between fork and exec in a threaded program: only calls that are safe in a signal handler.
bool prepare_child(pid_t parent, const std::array<int, 3>& streams, const char* folder) {
  // A case must meet signals as it would from a terminal, whatever our caller ignored or blocked.
  for (int each = 1; each < NSIG; ++each) std::signal(each, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  return sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && setsid() >= 0 &&
         prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
         dup2(streams[0], STDIN_FILENO) >= 0 && dup2(streams[1], STDOUT_FILENO) >= 0 &&
         dup2(streams[2], STDERR_FILENO) >= 0 && (*folder == '\0' || chdir(folder) == 0);
}

}  // namespace

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string::npos) variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return variables;
}

void set_all(Variables& variables, const Variables& winners) {
  for (const auto& [name, value] : winners) variables[name] = value;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<fs::path> find_program(const std::string& name, const std::string& folders) {
  const bool is_path = name.find('/') != std::string::npos;
  for (const std::string& folder : is_path ? Strings{""} : split(folders, ':')) {
    const fs::path candidate = fs::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0 && fs::is_regular_file(candidate)) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

std::string signal_name(int signal_number) {
  static const std::map<int, std::string> names = {
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"}, {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"}, {SIGXCPU, "SIGXCPU"},
      {SIGXFSZ, "SIGXFSZ"}, {SIGSYS, "SIGSYS"}};
  const auto found = names.find(signal_number);
  return found != names.end() ? found->second : fmt::format("SIG{}", signal_number);
}

std::string ExitStatus::describe() const {
  return signal != 0 ? "was killed by " + signal_name(signal)
                     : fmt::format("exited with status {}", code);
}

Child::Child(const Command& command, const fs::path& output, const fs::path& errors) {
  throw_if_interrupted();
  Strings arguments = command.arguments;
  const std::optional<fs::path> program = find_program(arguments.at(0));
  if (!program) throw Error("cannot run " + arguments[0] + ": there is no such program");
  Strings assignments;
  for (const auto& [name, value] : command.variables) {
    assignments.push_back(fmt::format("{}={}", name, value));
  }
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(assignments);

  constexpr int kLog = O_WRONLY | O_CREAT | O_APPEND;
  const Descriptor in("/dev/null", O_RDONLY);
  const Descriptor out(output, kLog);
  const Descriptor err(errors.empty() ? output : errors, kLog);

  // A successful exec closes this pipe; a failed one writes errno to it.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("make a pipe");
  const Descriptor from_child(ends[0]);
  {
    const Descriptor to_parent(ends[1]);
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw_errno("start " + arguments[0]);
    if (pid_ == 0) {
      if (prepare_child(parent, {in.get(), out.get(), err.get()}, command.folder.c_str())) {
        execve(program->c_str(), argv.data(), envp.data());
      }
      const int cause = errno;
      _exit(write(to_parent.get(), &cause, sizeof cause) < 0 ? 126 : 127);
    }
  }
  if (int cause = 0; read(from_child.get(), &cause, sizeof cause) > 0) {
    kill_and_reap();
    errno = cause;
    throw_errno("run " + arguments[0]);
  }
}

Child::~Child() {
  if (!status_) kill_and_reap();
}

std::optional<ExitStatus> Child::poll() {
  // Left unreaped for now, so that no other process can take the group's id before the kill.
  siginfo_t ended{};
  if (!status_ && waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 &&
      ended.si_pid != 0) {
    kill_and_reap();
  }
  return status_;
}

void Child::signal_group(int signal_number) const {
  if (!status_) kill(-pid_, signal_number);
}

void Child::kill_and_reap() {
  signal_group(SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  status_ = WIFSIGNALED(status) ? ExitStatus{.signal = WTERMSIG(status)}
                                : ExitStatus{.code = WEXITSTATUS(status)};
}

std::string Captured::complaint() const {
  const std::string said = last_lines(trim(errors).empty() ? output : errors, 12);
  return status.describe() + (said.empty() ? "" : ":\n" + indent(said, 2));
}

Captured capture(const Command& command, double timeout) {
  const TempFolder scratch;
  const double deadline = monotonic_seconds() + timeout;
  Child child(command, scratch.path() / "output", scratch.path() / "errors");
  while (monotonic_seconds() < deadline) {
    if (const std::optional<ExitStatus> status = child.poll()) {
      return {.status = *status,
              .output = read_file(scratch.path() / "output"),
              .errors = read_file(scratch.path() / "errors")};
    }
    pause_briefly();
  }
  throw Error(fmt::format("{} gave no answer in {} s", shell_words(command.arguments), timeout));
}

std::string output_of(const Command& command, const std::string& purpose, double timeout) {
  const Captured captured = capture(command, timeout);
  if (!captured.status.ok()) {
    throw Error(fmt::format("cannot {}: {} {}", purpose,
                            fs::path(command.arguments[0]).filename().string(),
                            captured.complaint()));
  }
  return captured.output;
}

}  // namespace torchrepro
