#include "plan/grid.hpp"

#include <set>

#include "catalog/sources.hpp"
#include "fakes/test_support.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {
namespace {

TEST(Grid, ShardsAreEvenKeepVariantsTogetherAndInstallFewVersions) {
  const std::vector<Case> cases(3,
                                {.ranks = {1, 2, 4}, .variants = {{.name = "a"}, {.name = "b"}}});
  const Grid grid(cases, std::vector<ResolvedTorch>(8), {Selection()});
  for (const int count : {1, 3, 4, 7}) {
    const std::vector<int> shards = grid.shard_of_each(count);
    std::map<int, int> ranks;
    std::map<int, std::set<size_t>> columns;
    for (const CellIndexes& bundle : grid.bundles()) {
      for (const size_t place : bundle) {
        EXPECT_EQ(shards[place], shards[bundle.front()]);
        ranks[shards[place]] += grid.cells[place].ranks;
        columns[shards[place]].insert(grid.column_of(grid.cells[place]));
      }
    }
    ASSERT_EQ(ranks.size(), count);
    for (int shard = 1; shard <= count; ++shard) {
      EXPECT_NEAR(ranks.at(shard), 3 * 7 * 2 * 8.0 / count, 8);
      EXPECT_LE(columns[shard].size(), (8 / count) + 2);
    }
  }
}

}  // namespace
}  // namespace torchrepro
