// Compares two lists of strings, such as the statements of two versions of a function.
#pragma once

#include <vector>

#include "util/text.hpp"

namespace torchrepro {

// A half-open range of indices.
struct Span {
  size_t begin = 0;
  size_t end = 0;

  [[nodiscard]] size_t size() const { return end - begin; }
  bool operator==(const Span&) const = default;
};

// The items in `older` were replaced by those in `newer`. Either range may be empty.
struct Edit {
  Span older;
  Span newer;

  bool operator==(const Edit&) const = default;
};

// Returns the edits, in order, that lie between the items of a longest common subsequence.
std::vector<Edit> changes_between(const Strings& older, const Strings& newer);

// Returns the share of items, from 0 to 1, that the two lists have in common, ignoring order.
double similarity(Strings a, Strings b);

}  // namespace torchrepro
