// Finds in one version what a piece of another version corresponds to.
#pragma once

#include "explain/source_tree.hpp"

namespace torchrepro {

// The same definition: where it was, or else under its name elsewhere, or else under another name
// in the same file. Without `may_search`, only its own file is read.
std::optional<Place> counterpart_of(const Place& place, SourceTree& own, SourceTree& other,
                                    bool may_search);

struct Match {
  Place place;
  size_t statement = 0;
  double likeness = 0;
};

// The statement in `place` that is most like `wanted`, if one is much like it.
std::optional<Match> match_in(const Place& place, const Statement& wanted);

// The same anywhere in the tree, for a statement that has left its function.
std::optional<Match> match_anywhere(SourceTree& tree, const Statement& wanted);

}  // namespace torchrepro
