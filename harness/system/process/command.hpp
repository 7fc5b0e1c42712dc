// Runs a command to its end. The arguments go to exec unchanged, never through a shell.
#pragma once

#include <functional>
#include <limits>
#include <string>

#include "util/exit_status.hpp"
#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"

namespace torchrepro {

struct Command {
  Strings arguments;
  Variables variables = own_variables();
  fs::path folder;           // If this is empty, the command runs in the current folder.
  std::string pid_variable;  // The variable of this name is set to the new process's id.

  // While `capture` waits, this gets each line of either output stream.
  std::function<void(const std::string&)> on_line;
};

struct Captured {
  ExitStatus status;
  std::string output;
  std::string errors;

  // Describes how the command ended and what it printed last, for an error message.
  [[nodiscard]] std::string describe_failure() const;
};

// Runs the command. Throws Error if it cannot start or takes longer than `timeout` seconds.
Captured capture(const Command& command, double timeout = std::numeric_limits<double>::infinity());

// Returns a command's standard output. If the command fails, it throws Error "cannot PURPOSE: ...".
std::string output_of(const Command& command, const std::string& purpose,
                      double timeout = std::numeric_limits<double>::infinity());

}  // namespace torchrepro
