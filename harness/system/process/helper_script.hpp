// Exchanges messages with a program over its standard input, which is a socket. Each message
// follows its size, a native 64-bit integer.
#pragma once

#include <optional>

#include "process/child.hpp"

namespace torchrepro {

class HelperScript {
 public:
  explicit HelperScript(const Command& command);

  // Returns nothing if the program has ended, or stays silent for two minutes.
  std::optional<std::string> exchange(const std::string& request);

  // Returns the last line that the program printed, for an error message.
  [[nodiscard]] std::string last_words() const;

 private:
  TempFolder scratch_;
  Descriptor socket_{-1};
  std::unique_ptr<Child> process_;
};

}  // namespace torchrepro
