// Commands, and running one to its end. Arguments go to exec as they are, never through a shell.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>

#include "util/files.hpp"
#include "util/text.hpp"

namespace torchrepro {

using Variables = std::map<std::string, std::string>;

Variables own_variables();

void set_all(Variables& variables, const Variables& winners);

// One of this process's variables; "" if it is not set.
std::string variable(const char* name);

// Searches `folders` unless `name` holds a slash.
std::optional<fs::path> find_program(const std::string& name,
                                     const std::string& folders = variable("PATH"));

// "SIGSEGV".
std::string signal_name(int signal_number);

struct Command {
  Strings arguments;
  Variables variables = own_variables();
  fs::path folder;           // empty: this process's
  std::string pid_variable;  // one more variable, which is set to the process's own id
};

struct ExitStatus {
  int code = 0;
  int signal = 0;

  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
  [[nodiscard]] std::string describe() const;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;

  // How it ended and the last that it printed, for an error message.
  [[nodiscard]] std::string complaint() const;
};

// Runs to the end. Throws Error if it cannot start or takes longer than `timeout` seconds.
Captured capture(const Command& command, double timeout = std::numeric_limits<double>::infinity());

// The standard output of a command that has to succeed, or Error "cannot PURPOSE: ...".
std::string output_of(const Command& command, const std::string& purpose,
                      double timeout = std::numeric_limits<double>::infinity());

}  // namespace torchrepro
