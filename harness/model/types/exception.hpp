// An exception that a rank raised, with its frames and its causes.
#pragma once

#include <string>
#include <vector>

namespace torchrepro {

struct Frame {
  std::string file;
  int line = 0;
  std::string function;
};

// One of torch's functions that a traced run called.
struct Call {
  Frame function;  // The line is that of its definition.
  int depth = 0;   // The target's own calls have depth 1, and those of torch's imports have 0.
};

struct Exception {
  std::string type;
  std::string module;  // For C++, this is the namespace.
  std::string message;
  std::vector<Frame> frames;  // The outermost frame comes first.
  bool handled = false;  // This is no cause. It was only being handled when another was raised.
};

// The exception that ended a rank, followed by its causes and contexts.
using Chain = std::vector<Exception>;

}  // namespace torchrepro
