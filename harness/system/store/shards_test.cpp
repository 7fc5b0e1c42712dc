#include "store/shards.hpp"

#include "fakes/test_support.hpp"
#include "host/files.hpp"

namespace torchrepro {
namespace {

class ShardFiles : public testing::Test {
 protected:
  ShardFiles() { write_file(target.source, ""); }

  // Returns the document of a shard whose cells ran on a torch that was built from `commit`.
  [[nodiscard]] Json document_of(Shard shard, const std::string& commit = "abc") const {
    const Grid grid({target}, {{.label = "./venv"}}, {Selection()});
    const std::vector<int> shards = grid.shard_of_each(shard.count);
    std::vector<PortableResult> pieces;
    for (size_t index = 0; index < shards.size(); ++index) {
      if (shards[index] != shard.index) continue;
      const Result result = {.key = grid.cells[index].key(),
                             .environment = {.source = "path", .version = "2.9.1", .git = commit}};
      pieces.push_back({.cell_index = index, .result = result});
    }
    Json document = part_to_json(pieces, folder.path());
    document["shard"] = describe_shard(shard, grid, 1);
    return document;
  }

  [[nodiscard]] std::string refusal_of(const std::vector<Json>& documents) const {
    Strings files;
    for (const Json& document : documents) {
      files.push_back(folder.path() / std::to_string(files.size()));
      write_file(files.back(), document.dump());
    }
    return error_message_of([&] { merge_shards(files); });
  }

  TempFolder folder;
  Case target{.name = "demo",
              .folder = folder.path() / "demo",
              .source = folder.path() / "demo/case.py",
              .ranks = {1, 2, 3, 4},
              .variants = {{.name = "good"}, {.name = "bad"}}};
};

TEST_F(ShardFiles, ShardsOfDifferentRunsAreRefused) {
  const Json first = document_of({.index = 1, .count = 2});
  EXPECT_EQ(refusal_of({first, document_of({2, 2})}), "nothing was thrown");
  EXPECT_THAT(refusal_of({first, document_of({3, 3})}), HasSubstr("the number of shards"));
  EXPECT_THAT(refusal_of({first, document_of({2, 2}, "def0")}),
              HasSubstr("2.9.1 at abc for one, and 2.9.1 at def0"));
  write_file(target.source, "pass");
  EXPECT_THAT(refusal_of({first, document_of({2, 2})}), HasSubstr("not from the same run"));
}

TEST_F(ShardFiles, AShardWithAChangedOrMissingCellIsRefused) {
  Json document = document_of({.index = 1, .count = 2});
  document["cells"].back()["device"] = "cuda";
  EXPECT_THAT(refusal_of({document}), HasSubstr("a cell that the run does not have"));
  document["cells"].erase(document["cells"].size() - 1);
  EXPECT_THAT(refusal_of({document}), HasSubstr("does not hold all of its cells"));
}

}  // namespace
}  // namespace torchrepro
