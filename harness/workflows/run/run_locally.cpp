#include "run/run_matrix.hpp"
#include "run/runner.hpp"

namespace torchrepro {

FinishedRun run_locally(const RunRequest& request, Reporter& reporter, const ColumnCheck& check) {
  for (const std::string& warning : request.warnings) reporter.note(warning);
  LocalRunner local(reporter, request.environments, request.settings);
  // From here on, a run that stops early shows in reports as unfinished.
  if (request.is_in_reports) local.runner.mark_as_matrix(1);
  const std::vector<ResolvedTorch> columns = request.columns(local.environments);
  if (check) check(columns);
  const Grid grid(request.cases, columns, request.selections);

  const Shard shard = request.shard.value_or(Shard());
  const std::vector<int> shards = grid.shard_of_each(shard.count);
  CellIndexes cell_indexes;
  for (size_t cell_index = 0; cell_index < shards.size(); ++cell_index) {
    if (shards[cell_index] == shard.index) cell_indexes.push_back(cell_index);
  }
  FinishedRun run{.matrix = {.columns = columns.size()}};
  if (request.shard)
    run.shard = {.description = describe_shard(shard, grid, columns.size()),
                 .cell_indexes = cell_indexes};
  if (request.is_in_reports) local.runner.mark_as_matrix(cell_indexes.size());

  reporter.run_started(cell_indexes.size());
  run.matrix.results = local.runner.run(grid, cell_indexes, reporter);
  run.problems = local.runner.problems();
  reporter.run_finished(run);
  return run;
}

}  // namespace torchrepro
