// Delta debugging: shrinks a list while a test still holds for it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace torchrepro {

// Returns a subset from which no single item can be left out. The test must hold for `items` and
// not for an empty list. The last items are dropped first, so the likeliest should come first.
template <typename Item, typename Test>
std::vector<Item> minimal_subset(std::vector<Item> items, const Test& holds) {
  for (size_t chunk = (items.size() + 1) / 2; items.size() > 1;) {
    const size_t before = items.size();
    for (size_t end = items.size(); end > 0;) {
      const size_t begin = end - std::min(end, chunk);
      std::vector<Item> rest = items;
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(begin),
                 rest.begin() + static_cast<std::ptrdiff_t>(end));
      if (!rest.empty() && holds(rest)) items = std::move(rest);
      end = begin;
    }
    if (chunk == 1 && items.size() == before) break;
    chunk = (std::min(chunk, items.size()) + 1) / 2;
  }
  return items;
}

}  // namespace torchrepro
