// Commands, and running one to its end. Arguments go to exec as they are, never through a shell.
#pragma once

#include <limits>
#include <map>
#include <optional>
#include <string>

#include "util/exit_status.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"

namespace torchrepro {

struct Command {
  Strings arguments;
  Variables variables = own_variables();
  fs::path folder;           // empty: this process's
  std::string pid_variable;  // one more variable, which is set to the process's own id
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
