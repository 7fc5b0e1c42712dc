#pragma once

#include "host/files.hpp"

namespace torchrepro {

// Reserves a TCP port for this object's lifetime. The socket stays bound with SO_REUSEADDR and does
// not listen, so rank 0's store can still bind the port by number. The usual way to find a free
// port closes the socket first, which lets another cell take the port in between.
class ReservedPort {
 public:
  ReservedPort();

  [[nodiscard]] int number() const { return number_; }

 private:
  Descriptor socket_;
  int number_ = 0;
};

}  // namespace torchrepro
