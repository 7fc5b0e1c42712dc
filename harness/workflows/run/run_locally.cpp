#include "run/run_matrix.hpp"
#include "run/runner.hpp"

namespace torchrepro {

FinishedRun run_locally(const RunRequest& request, Reporter& reporter, const ColumnCheck& check) {
  for (const std::string& warning : request.warnings) reporter.note(warning);
  LocalRunner local(reporter, request.environments, request.settings);
  // From here on, a run that stops early shows in reports as unfinished.
  if (request.is_in_reports) local.runner.plan_matrix(1);
  const std::vector<ResolvedTorch> columns = request.columns(local.environments);
  if (check) check(columns);
  const Grid grid(request.cases, columns, request.selections);

  const Shard shard = request.shard.value_or(Shard());
  const std::vector<int> shards = grid.shard_of_each(shard.count);
  CellIndexes places;
  for (size_t place = 0; place < shards.size(); ++place) {
    if (shards[place] == shard.index) places.push_back(place);
  }
  FinishedRun run{.matrix = {.columns = columns.size()}};
  if (request.shard)
    run.shard = {.description = describe_shard(shard, grid, columns.size()), .places = places};
  if (request.is_in_reports) local.runner.plan_matrix(places.size());

  reporter.run_started(places.size());
  run.matrix.results = local.runner.run(grid, places, reporter);
  run.problems = local.runner.problems();
  reporter.run_finished(run);
  return run;
}

}  // namespace torchrepro
