// The files of `run --shard`, and putting them together.
#pragma once

#include "plan/grid.hpp"
#include "store/partial_run.hpp"

namespace torchrepro {

struct Shard {
  int index = 1;
  int count = 1;

  // "2/4". Throws UsageError.
  static Shard parse(const std::string& text);
  [[nodiscard]] std::string text() const;
};

// It names every cell of the run, so that any one file shows what a missing one would have held.
Json describe_shard(Shard shard, const Grid& grid, size_t columns);

// Or a shard that is refused or killed would leave an earlier run's file to be merged.
void remove_earlier_shard(const fs::path& file);

struct Merged {
  std::vector<PortableResult> pieces;  // one for every cell; an `error` where its shard is missing
  size_t columns = 0;
  Strings missing;  // such as "2/4"
};

// Throws UsageError for a file that is no shard, is of another run, or repeats a shard.
Merged merge_shards(const Strings& files);

}  // namespace torchrepro
