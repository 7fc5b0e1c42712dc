#pragma once

#include "host/files.hpp"

namespace torchrepro {

// A TCP port that the kernel gives to no one else while this lives. It stays bound
// without listening, and with SO_REUSEADDR, so rank 0's store can still bind it by number. Closing
// it first, the usual way to find a free port, leaves a moment in which another cell can get it.
class ReservedPort {
 public:
  ReservedPort();

  [[nodiscard]] int number() const { return number_; }

 private:
  Descriptor socket_;
  int number_ = 0;
};

}  // namespace torchrepro
