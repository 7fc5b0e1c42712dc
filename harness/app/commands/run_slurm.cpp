// `run --executor slurm`, on the machine that submits.

#include <fmt/format.h>

#include <csignal>

#include "catalog/sources.hpp"
#include "commands/run_setup.hpp"
#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "reporters/progress.hpp"
#include "slurm/follower.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro::cli {
namespace {

// The command's unfinished one, with the versions that it chose then, unless its cases have
// changed.
Submission submission_for(const RunSetup& setup, const ResumeFile& resume_file,
                          EnvironmentManager& manager, Status& status) {
  const auto identity_with = [&setup](const std::vector<ResolvedTorch>& columns) {
    return Grid(setup.cases, columns, setup.selections).identity(sources_of);
  };
  if (std::optional<Submission> earlier = resume_file.unfinished()) {
    if (earlier->identity() == identity_with(earlier->columns())) {
      status.note(
          "reattaching to the jobs that this command submitted earlier; Ctrl-C cancels them");
      return std::move(*earlier);
    }
    status.note("the cases have changed since this command submitted its jobs; cancelling those");
    cancel_arrays(earlier->job_names());
  }
  const std::vector<ResolvedTorch> columns = setup.columns(manager);
  Submission submission(results_folder() / "slurm", columns, identity_with(columns));
  resume_file.point_at(submission);
  return submission;
}

// Installs here, since nodes often have no network. A CUDA build waits for a node to show its
// driver, unless the user has named that.
std::vector<Cell> prepare(Grid& grid, EnvironmentManager& manager, Runner& runner) {
  std::set<size_t> prepared;
  std::vector<Cell> cells;
  for (const Cell& cell : grid.cells) {
    const size_t column = grid.column_of(cell);
    const ResolvedTorch& choice = grid.choices[column];
    const bool is_for_a_node = cell.gpus != nullptr && !cell.gpus->driver &&
                               choice.source != Source::kPath && choice.gap.empty();
    if (!cell.runs() || is_for_a_node) {
      if (!prepared.contains(column)) grid.environments[column].label = choice.label;
    } else if (prepared.insert(column).second) {
      grid.environments[column] = manager.prepare(choice);
    }
    cells.push_back(runner.with_dependencies(moved_to(cell, *cell.torch)));
  }
  return cells;
}

}  // namespace

Matrix run_on_slurm(const RunOptions& options, const RunSetup& setup) {
  Progress progress;
  note_what_is_left_out(setup.cases, progress);
  EnvironmentManager manager(Cache(cache_folder()), progress, setup.supply);
  Runner runner(manager, progress, setup.settings);
  runner.store().plan_matrix(runner.run_id(), 1);
  if (!find_program("sbatch")) throw Error("--executor slurm needs Slurm's sbatch on PATH");
  const ResumeFile resume_file(results_folder() / "slurm",
                               fingerprint({fs::current_path(), shell_words(options.arguments)}));
  Submission submission = submission_for(setup, resume_file, manager, progress);
  Grid grid(setup.cases, submission.columns(), setup.selections);
  const std::vector<Cell> cells = prepare(grid, manager, runner);

  progress.expect_cells(cells.size());
  runner.store().plan_matrix(runner.run_id(), cells.size());
  std::vector<Finished> finished(cells.size());
  const auto keep = [&](size_t place, Result result) {
    finished[place] = runner.keep(std::move(result));
    if (interrupting_signal() == 0) progress.finished(finished[place].result);
  };
  std::set<size_t> wanted;
  for (size_t place = 0; place < cells.size(); ++place) {
    if (cells[place].runs()) {
      wanted.insert(place);
    } else {
      keep(place, judge(cells[place], {}));
    }
  }
  SlurmOptions slurm = options.slurm;
  slurm.most_at_once = options.jobs;
  SlurmMonitor monitor({.grid = &grid,
                        .submission = &submission,
                        .options = slurm,
                        .arguments = options.arguments,
                        .status = &progress,
                        .on_result =
                            [&](PortableResult piece) {
                              const size_t place = piece.place;
                              keep(place,
                                   unpack(std::move(piece), results_folder(), runner.run_id()));
                            },
                        .on_loss =
                            [&](size_t place, const std::string& why) {
                              keep(place, judge(cells[place], {.error = why}));
                            }},
                       wanted);
  try {
    try {
      throw_if_interrupted();
      monitor.follow();
    } catch (const Error&) {
      if (interrupting_signal() == 0 || interrupting_signal() == SIGHUP) throw;
      monitor.cancel();
    }
  } catch (const Error& problem) {
    throw Error(fmt::format("{}\nThe jobs go on, and the same command reattaches to them.",
                            problem.what()));
  }
  resume_file.clear();
  submission.remove_parts();

  Matrix matrix{.columns = submission.columns().size(), .problems = runner.problems()};
  for (Finished& each : finished) matrix.add(std::move(each));
  return matrix;
}

}  // namespace torchrepro::cli
