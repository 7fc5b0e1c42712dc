#include "compare/same_across.hpp"
#include "host/locations.hpp"
#include "run/run_matrix.hpp"
#include "store/store.hpp"

namespace torchrepro {

FinishedRun merge_runs(const Strings& shard_files, Reporter& reporter) {
  MergedShards merged = merge_shards(shard_files);
  Store store(results_folder());
  const int64_t run_id = store.begin_run();
  // A missing shard leaves the run unfinished and is an error, even if it had no cells.
  store.mark_as_matrix(run_id, merged.results.size() + (merged.missing.empty() ? 0 : 1));
  FinishedRun run{.matrix = {.columns = merged.columns}};
  if (!merged.missing.empty())
    run.problems.push_back("no file was given for shard " + join(merged.missing, ", "));

  reporter.run_started(merged.results.size());
  for (PortableResult& portable : merged.results) {
    const size_t cell_index = portable.cell_index;
    Result& result =
        run.matrix.results.emplace_back(unpack(std::move(portable), results_folder(), run_id));
    result.id = store.add(run_id, result);
    reporter.cell_finished(cell_index, result);
  }
  for (const size_t cell : hold_values(run.matrix).revised)
    store.revise(run_id, run.matrix.results[cell]);
  reporter.run_finished(run);
  return run;
}

}  // namespace torchrepro
