#include "util/process.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "util/child.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {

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
    Child::pause_for({&child});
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
