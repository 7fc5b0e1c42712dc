#include "plan/grid.hpp"

#include <set>

#include "catalog/target_text.hpp"
#include "fakes/test_support.hpp"

namespace torchrepro {
namespace {

TEST(Grid, ShardsAreEvenKeepVariantsTogetherAndInstallFewVersions) {
  std::vector<Case> cases;
  for (const char* name : {"x", "y", "z"})
    cases.push_back({.name = name, .ranks = {1, 2, 4}, .variants = {{.name = "a"}, {.name = "b"}}});
  const Grid grid(cases, std::vector<ResolvedTorch>(8), {Selection()});
  for (const int count : {1, 3, 4, 7}) {
    const std::vector<int> shards = grid.shard_of_each(count);
    std::map<int, int> ranks;
    std::map<int, std::set<size_t>> columns;
    for (const CellIndexes& bundle : grid.bundles()) {
      for (const size_t cell_index : bundle) {
        EXPECT_EQ(shards[cell_index], shards[bundle.front()]);
        ranks[shards[cell_index]] += grid.cells[cell_index].ranks;
        columns[shards[cell_index]].insert(grid.cells[cell_index].column);
      }
    }
    ASSERT_EQ(ranks.size(), count);
    for (int shard = 1; shard <= count; ++shard) {
      EXPECT_NEAR(ranks.at(shard), 3 * 7 * 2 * 8.0 / count, 8);
      EXPECT_LE(columns[shard].size(), (8 / count) + 2);
    }
  }
}

TEST(Grid, ACellOutlivesWhatItWasPlannedFrom) {
  const Cell cell =
      Grid({{.name = "demo", .variants = {{.name = "fixed"}}}}, {{}, {}}, {Selection()})
          .cells.at(1);
  EXPECT_EQ(cell.key().title(), "demo fixed, torch , cpu, 1 rank");
  EXPECT_EQ(cell.column, 1);
}

}  // namespace
}  // namespace torchrepro
