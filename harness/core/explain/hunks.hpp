// The changes between two versions of a definition, scored and ready to show.
#pragma once

#include "explain/suspects.hpp"
#include "types/explanation.hpp"

namespace torchrepro {

// Some of a definition's statements.
struct Stretch {
  Place place;
  Span statements;
};

struct Stretches {
  Stretch older;
  Stretch newer;
  bool suspect_is_newer = true;
};

// Nothing for changes to layout, comments and annotations alone.
std::vector<Hunk> hunks_of(const Stretches& comparison, const Suspect& suspect, const Words& words);

}  // namespace torchrepro
