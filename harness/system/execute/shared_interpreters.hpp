// Lets separate runs, such as the tests of one ctest, fork from the same warm interpreters. Those
// last until the process that TORCHREPRO_SHARE_WITH names has ended.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "types/cell.hpp"

namespace torchrepro {

struct SharedAddress {
  Descriptor owner;  // This becomes readable when the owner's process ends.
  // The first run to ask gets a listening socket, and must start the interpreter. Each later run
  // gets a connection to that socket.
  Descriptor socket;
  bool is_first = false;
};

// Returns nothing if the cell's interpreter is not to be shared. `variables` are the interpreter's,
// with an empty path for its scratch folder.
std::optional<SharedAddress> find_shared_interpreter(const Cell& cell, Variables variables);

}  // namespace torchrepro
