#pragma once

#include <vector>

#include "util/text.hpp"

namespace torchrepro {

// From `begin` to before `end`.
struct Span {
  size_t begin = 0;
  size_t end = 0;

  [[nodiscard]] size_t size() const { return end - begin; }
  bool operator==(const Span&) const = default;
};

// What stands in `older` was replaced by what stands in `newer`. Either may be empty.
struct Edit {
  Span older;
  Span newer;

  bool operator==(const Edit&) const = default;
};

// All that is outside a longest common subsequence, in order.
std::vector<Edit> changes_between(const Strings& older, const Strings& newer);

// From 0 to 1: the share of their items that the two have in common, in any order.
double similarity(Strings a, Strings b);

}  // namespace torchrepro
