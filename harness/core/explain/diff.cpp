#include "explain/diff.hpp"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <unordered_map>

namespace torchrepro {

std::vector<Edit> changes_between(const Strings& older, const Strings& newer) {
  std::unordered_map<std::string_view, size_t> numbers;
  const auto numbered = [&numbers](const Strings& items) {
    std::vector<size_t> list;
    list.reserve(items.size());
    for (const std::string& item : items)
      list.push_back(numbers.emplace(item, numbers.size()).first->second);
    return list;
  };
  const std::vector<size_t> a = numbered(older);
  const std::vector<size_t> b = numbered(newer);
  if (a == b) return {};

  // Row i, column j holds the length of the longest common subsequence of a[i:] and b[j:].
  const size_t width = b.size() + 1;
  std::vector<uint32_t> common((a.size() + 1) * width);
  for (size_t i = a.size(); i-- > 0;) {
    uint32_t* row = &common[i * width];
    for (size_t j = b.size(); j-- > 0;) {
      row[j] = a[i] == b[j] ? row[width + j + 1] + 1 : std::max(row[width + j], row[j + 1]);
    }
  }
  std::vector<Edit> changes;
  bool is_open = false;
  for (size_t i = 0, j = 0; i < a.size() || j < b.size();) {
    if (i < a.size() && j < b.size() && a[i] == b[j]) {
      is_open = false;
      ++i;
      ++j;
      continue;
    }
    if (!is_open)
      changes.push_back({.older = {.begin = i, .end = i}, .newer = {.begin = j, .end = j}});
    is_open = true;
    if (j == b.size() ||
        (i < a.size() && common[((i + 1) * width) + j] >= common[(i * width) + j + 1])) {
      changes.back().older.end = ++i;
    } else {
      changes.back().newer.end = ++j;
    }
  }
  return changes;
}

double similarity(Strings a, Strings b) {
  if (a.empty() || b.empty()) return 0;
  std::ranges::sort(a);
  std::ranges::sort(b);
  Strings shared;
  std::ranges::set_intersection(a, b, std::back_inserter(shared));
  return 2.0 * static_cast<double>(shared.size()) / static_cast<double>(a.size() + b.size());
}

}  // namespace torchrepro
