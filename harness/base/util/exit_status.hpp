// How a process ended.
#pragma once

#include <string>

namespace torchrepro {

// Returns a name such as "SIGSEGV".
std::string signal_name(int signal_number);

struct ExitStatus {
  int code = 0;
  int signal = 0;

  [[nodiscard]] bool ok() const { return code == 0 && signal == 0; }
  [[nodiscard]] std::string describe() const;
};

}  // namespace torchrepro
