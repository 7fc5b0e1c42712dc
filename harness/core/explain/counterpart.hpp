// Finds what a definition or a statement of one torch version corresponds to in another.
#pragma once

#include "explain/source_tree.hpp"

namespace torchrepro {

// Looks in `other` for the definition: in the same place, then under the same name elsewhere, then
// under another name in the same file. Without `may_search`, it looks only in the same place.
std::optional<Place> counterpart_of(const Place& place, SourceTree& own, SourceTree& other,
                                    bool may_search);

struct StatementMatch {
  Place place;
  size_t statement = 0;
  double score = 0;  // The similarity of the two statements ranges from 0 to 1.
};

// Returns the statement in `place` that is most similar to `wanted`, if it is similar enough.
std::optional<StatementMatch> match_in(const Place& place, const Statement& wanted);

// Like match_in(), but searches the whole tree for a statement that has moved to another file.
std::optional<StatementMatch> match_anywhere(SourceTree& tree, const Statement& wanted);

}  // namespace torchrepro
