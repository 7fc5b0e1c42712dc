// Shows a change of statements as a few lines of diff.
#pragma once

#include "explain/suspects.hpp"
#include "types/explanation.hpp"

namespace torchrepro {

// Decides which part is shown of a change that is too long to show whole.
struct ExcerptFocus {
  const WordWeights* words = nullptr;
  std::optional<size_t> line;  // This is the line that failed.
  bool is_in_newer = true;     // This says which version `line` belongs to.
};

// Sets the hunk's `lines` and `line`. Blank lines, comments and docstrings are left out.
void write_excerpt(const Place& older, const Place& newer, const Edit& change,
                   const ExcerptFocus& focus, Hunk& hunk);

}  // namespace torchrepro
