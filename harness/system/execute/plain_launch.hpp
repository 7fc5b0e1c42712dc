// The command and the variables of a plain target: the caller's, as if the environment had been
// activated in their shell.
#pragma once

#include <string>

#include "process/command.hpp"
#include "types/cell.hpp"

namespace torchrepro {

class PlainLaunch {
 public:
  // `executable` is what a C++ file was built into. `passed_on` is the user's `--env`.
  PlainLaunch(const Cell& cell, fs::path executable, Variables passed_on);

  // Throws Error if there is no such program.
  [[nodiscard]] Command rank_command(int rank, int port) const;

  // A line for a POSIX shell that does the same without the harness.
  [[nodiscard]] std::string repro_command() const;

 private:
  [[nodiscard]] Variables settings() const;
  [[nodiscard]] Strings program() const;

  const Cell* cell_;
  fs::path executable_;
  Variables passed_on_;
};

}  // namespace torchrepro
