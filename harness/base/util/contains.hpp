// Helpers for sequence containers.
#pragma once

#include <algorithm>

namespace torchrepro {

template <typename Container, typename Item>
bool contains(const Container& items, const Item& item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

// Appends `item` unless it is already there, so items keep the order of their first appearance.
template <typename Container, typename Item>
void add_once(Container& items, const Item& item) {
  if (!contains(items, item)) items.push_back(item);
}

template <typename Container>
void append(Container& items, const Container& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace torchrepro
