// The command and the variables of a case's ranks.
#pragma once

#include <string>

#include "process/command.hpp"
#include "types/cell.hpp"

namespace torchrepro {

// What a rank on a GPU gets, where the caller has not set it.
Variables cuda_defaults();

class Launch {
 public:
  // `program` is the case's script or its built executable. `passed_on` is the user's `--env`.
  // `kernels` is Inductor's folder, if that is not in the scratch folder.
  Launch(const Cell& cell, fs::path program, Variables passed_on, fs::path kernels = {});

  // In a Python rank's command, before the case.
  static constexpr int kInterpreterWords = 4;

  // All but those that tell ranks apart.
  [[nodiscard]] Variables variables(const fs::path& scratch) const;

  // The ranks write under `scratch`, which is the cell's alone, and in the kernel folder.
  [[nodiscard]] Command rank_command(int rank, int port, const fs::path& scratch) const;

  // A line for a POSIX shell that does the same without the harness.
  [[nodiscard]] std::string repro_command() const;

 private:
  [[nodiscard]] Variables settings() const;
  [[nodiscard]] Strings program_and_arguments() const;

  const Cell* cell_;
  fs::path program_;
  Variables passed_on_;
  fs::path kernels_;
};

}  // namespace torchrepro
