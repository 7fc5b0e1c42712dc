// Describes and merges the files that `run --shard` writes.
#pragma once

#include "plan/grid.hpp"
#include "store/partial_run.hpp"

namespace torchrepro {

struct Shard {
  int index = 1;
  int count = 1;

  // Parses text such as "2/4". Throws UsageError.
  static Shard parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

// The description lists every cell of the run, so that any one file shows what a missing shard
// would have held.
Json describe_shard(Shard shard, const Grid& grid, size_t columns);

struct MergedShards {
  // Every cell has one. It is an `error` if the cell's shard is missing.
  std::vector<PortableResult> results;
  size_t columns = 0;
  Strings missing;  // These are the missing shards, such as "2/4".
};

// Throws UsageError for a file that is not a shard, belongs to another run, or repeats a shard.
MergedShards merge_shards(const Strings& files);

}  // namespace torchrepro
