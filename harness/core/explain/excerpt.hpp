// Shows a change of statements as a few lines of diff.
#pragma once

#include "explain/suspects.hpp"
#include "types/explanation.hpp"

namespace torchrepro {

// What to keep in view if the change is too long to show whole.
struct Focus {
  const Words* words = nullptr;
  std::optional<size_t> line;  // the failing one
  bool is_in_newer = true;
};

// Sets the hunk's `lines` and `line`. Lines that do nothing are left out.
void write_excerpt(const Place& older, const Place& newer, const Edit& change, const Focus& focus,
                   Hunk& hunk);

}  // namespace torchrepro
