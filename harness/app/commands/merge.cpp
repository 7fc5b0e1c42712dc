#include <fmt/format.h>

#include "commands/conclude.hpp"
#include "host/locations.hpp"
#include "store/shards.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {

int merge(const MergeOptions& options) {
  for (const std::string& file : options.files) {
    std::error_code absent;
    if (fs::equivalent(file, options.json, absent) || fs::equivalent(file, options.junit, absent))
      throw UsageError(file + " is both read and written; give the output another name");
  }
  require_deliverable(options.json, options.junit);
  Merged merged = merge_shards(options.files);

  Store store(results_folder());
  const int64_t run = store.begin_run();
  // A lost shard leaves it unfinished, even one without cells.
  store.plan_matrix(run, merged.pieces.size() + (merged.missing.empty() ? 0 : 1));
  Matrix matrix{.columns = merged.columns};
  for (PortableResult& piece : merged.pieces) {
    Result result = unpack(std::move(piece), results_folder(), run);
    const int64_t id = store.add(run, result);
    matrix.add({.result = std::move(result), .id = id});
  }
  // Even one without cells: its absence says that a job was lost.
  if (!merged.missing.empty())
    matrix.problems.push_back("no file was given for shard " + join(merged.missing, ", "));
  return conclude(matrix, {.json = options.json, .junit = options.junit}, {});
}

}  // namespace torchrepro::cli
