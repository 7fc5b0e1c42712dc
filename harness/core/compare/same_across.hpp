// Holds the values of cells against each other, for `--same-across` and a manifest's `same_across`.
#pragma once

#include "types/matrix.hpp"

namespace torchrepro {

struct HeldValues {
  CellIndexes revised;  // These results have turned red, or have a new caveat.
  size_t comparisons = 0;
};

// Compares each cell that passed with the first that differs from it only along one of its axes.
// A cell whose values differ becomes a wrong result. One that cannot be compared gets a caveat.
HeldValues hold_values(Matrix& matrix);

// Returns the reference's records, spread over the ranks on which `other` has each name. A rank
// that the reference lacks gets the values of its lowest rank.
std::vector<Record> on_the_ranks_of(const std::vector<Record>& other,
                                    const std::vector<Record>& reference);

// Makes a wrong result of a cell that passed, because its values differ along `axis`.
void turn_red(Result& result, const std::string& axis, const std::string& message);

}  // namespace torchrepro
