#include "proof/minimal_subset.hpp"

#include <numeric>

#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

TEST(MinimalSubset, FindsTheNeededItemsInFewTrials) {
  std::vector<int> all(256);
  std::iota(all.begin(), all.end(), 0);
  for (const std::vector<int>& needed : {std::vector{0}, {255}, {3, 200}, {7, 8, 130}}) {
    size_t trials = 0;
    const auto holds = [&](const std::vector<int>& some) {
      ++trials;
      return std::ranges::includes(some, needed);
    };
    EXPECT_EQ(minimal_subset(all, holds), needed);
    EXPECT_LE(trials, 18 * needed.size());
  }
}

// Item 0 can go only after item 1, which needs it, has gone, and the reverse holds for 3 and 4.
TEST(MinimalSubset, GoesOnUntilNothingMoreCanBeLeftOut) {
  const auto holds = [](const std::vector<int>& some) {
    const auto has = [&some](int item) { return std::ranges::count(some, item) > 0; };
    return has(2) && (!has(1) || has(0)) && (!has(3) || has(4));
  };
  EXPECT_THAT(minimal_subset(std::vector{0, 1, 2, 3, 4}, holds), ElementsAre(2));
}

}  // namespace
}  // namespace torchrepro
