// Splits a changed function into the runs of statements that differ, to revert only some of them.
#pragma once

#include "proof/change_index.hpp"
#include "types/failure.hpp"

namespace torchrepro {

struct Part {
  const SourceChange* change = nullptr;
  Span lines;  // These lines of the bad version are replaced by the good version's.
  Span good_lines;
  bool is_signature = false;
};

// Returns no part unless the change is to a function that both versions have.
std::vector<Part> parts_of(const SourceChange& change, ChangeIndex& index);

// Puts first the parts that are nearest to the line at which their function failed.
void sort_by_distance(std::vector<Part>& parts, const std::optional<Failure>& failure);

// Returns a change that reverts only these parts, which must all belong to one change.
const SourceChange* change_of_parts(std::vector<Part> parts, ChangeIndex& index);

}  // namespace torchrepro
