// Finds the changes between two versions of a definition, scores them, and formats each as a diff.
#pragma once

#include "explain/suspects.hpp"
#include "types/explanation.hpp"

namespace torchrepro {

// A range of statements within one definition.
struct StatementRange {
  Place place;
  Span statements;
};

struct RangePair {
  StatementRange older;
  StatementRange newer;
  bool suspect_is_newer = true;
};

// Changes to layout, comments and annotations alone give no hunk.
std::vector<Hunk> hunks_of(const RangePair& comparison, const Suspect& suspect,
                           const WordWeights& words);

}  // namespace torchrepro
