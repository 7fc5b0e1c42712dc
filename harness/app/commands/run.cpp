#include <fmt/format.h>

#include "commands/conclude.hpp"
#include "host/locations.hpp"
#include "reporters/progress.hpp"
#include "store/shards.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

BisectHint bisect_hint(const RunOptions& options) {
  return [&options](const Result& good, const Result& bad) {
    TargetOptions same = static_cast<const TargetOptions&>(options);
    if (same.targets.size() > 1)
      same.targets = {bad.plain_path().lexically_proximate(fs::current_path())};
    return bisect_command(same, good, bad, !options.ranks.empty());
  };
}

}  // namespace

LocalRun run_here(const RunOptions& options, const RunSetup& setup,
                  const std::function<void(const std::vector<ResolvedTorch>&)>& vet) {
  Progress progress;
  note_what_is_left_out(setup.cases, progress);
  if (setup.gpus.driver_failed && options.gpus.empty())
    progress.note("warning: no cell runs on a GPU: " + setup.gpus.limit);
  EnvironmentManager manager(Cache(cache_folder()), progress, setup.supply);
  Runner runner(manager, progress, setup.settings);
  // A shard's cells count once they are merged.
  const bool is_a_matrix = !options.shard && !options.git_bisect && !options.is_a_trial;
  if (is_a_matrix) runner.store().plan_matrix(runner.run_id(), 1);
  const std::vector<ResolvedTorch> columns = setup.columns(manager);
  if (vet) vet(columns);
  Grid grid(setup.cases, columns, setup.selections);

  LocalRun run{.matrix = {.columns = columns.size()}};
  Matrix& matrix = run.matrix;
  const Shard shard = options.shard ? Shard::parse(*options.shard) : Shard();
  if (options.shard) matrix.shard = describe_shard(shard, grid, columns.size());
  std::vector<Cell> cells;
  for (size_t place = 0; const int owner : grid.shard_of_each(shard.count)) {
    if (owner == shard.index) cells.push_back(grid.cells[matrix.places.emplace_back(place)]);
    ++place;
  }
  progress.expect_cells(cells.size());
  if (is_a_matrix) runner.store().plan_matrix(runner.run_id(), cells.size());
  const auto show_progress = [&progress](size_t /*cell*/, const Result& result) {
    progress.finished(result);
  };
  for (Finished& each : runner.run(cells, grid.choices, grid.environments, show_progress))
    matrix.add(std::move(each));
  matrix.problems = runner.problems();
  if (options.git_bisect) {
    const Result& result = matrix.results.front();
    run.git_answer = answer_for_git(result, log_of(result), match_of(options),
                                    grid.environments.front().does_not_import);
  }
  return run;
}

int run(const RunOptions& options) {
  if (!options.task.empty()) return run_task(options);
  if (options.shard) remove_earlier_shard(options.json);
  const RunSetup setup(options);
  const Destinations files = {.json = options.json, .junit = options.junit};
  if (options.executor == "slurm")
    return conclude(run_on_slurm(options, setup), files, bisect_hint(options));
  const LocalRun local = run_here(options, setup);
  if (!local.git_answer) return conclude(local.matrix, files, bisect_hint(options));

  const Strings problems = write_documents(local.matrix, files);
  print_for_people(printable("torchrepro: " + local.git_answer->reason + "\n"),
                   files.take_the_output());
  if (!problems.empty()) throw Error(join(problems, "\n"));
  return git_status(local.git_answer->kind, options.find_fix);
}

}  // namespace torchrepro::cli
