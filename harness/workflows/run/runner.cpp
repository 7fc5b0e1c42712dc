#include "run/runner.hpp"

#include <set>

#include "host/locations.hpp"
#include "host/machine_lock.hpp"
#include "plan/planner.hpp"
#include "run/dispatcher.hpp"
#include "run/input_hasher.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// For a cell that has not run before.
constexpr double kSecondsARank = 1;
constexpr double kBytesARank = 500e6;
constexpr double kBytesACudaRank = 2e9;

RunSettings with_logs(RunSettings settings, int64_t run, int batch) {
  settings.executor.logs = results_folder() / "logs" / std::to_string(run);
  if (batch > 1) settings.executor.logs += "." + std::to_string(batch);
  return settings;
}

// Such a cell must not take the place of an earlier result.
bool was_cut_short(const Result& result) {
  return interrupting_signal() != 0 && result.verdict == Verdict::kError;
}

}  // namespace

struct Runner::Batch {
  Batch(Runner& runner, size_t cells, Listener listener)
      : turn(lock_machine_shared(*runner.status_)),
        settings(with_logs(runner.settings_, runner.run_id_, ++runner.batches_)),
        dependence(settings),
        dispatcher(settings, *runner.status_),
        finished(cells),
        on_result(std::move(listener)) {}

  std::optional<FileLock> turn;
  RunSettings settings;
  InputHasher dependence;
  Dispatcher dispatcher;
  std::vector<Finished> finished;
  Listener on_result;
};

std::string log_of(const Result& result) {
  if (!result.failure || !result.failure->rank) return "";
  const auto rank = static_cast<size_t>(*result.failure->rank);
  if (rank >= result.logs.size()) return "";
  return printable(read_tail(results_folder() / result.logs[rank], 1U << 20U));
}

Runner::Runner(EnvironmentManager& manager, Status& status, RunSettings settings)
    : manager_(&manager),
      status_(&status),
      settings_(std::move(settings)),
      store_(results_folder()),
      run_id_(store_.begin_run()) {}

Finished Runner::run(const Cell& cell) {
  Batch batch(*this, 1, [](size_t /*cell*/, const Result& /*result*/) {});
  admit(batch, *manager_, {{0, cell}});
  batch.dispatcher.scheduler().run();
  return std::move(batch.finished.front());
}

std::vector<Finished> Runner::run(const std::vector<Cell>& cells,
                                  const std::vector<ResolvedTorch>& choices,
                                  std::vector<PreparedEnvironment>& stand_ins,
                                  const Listener& on_result) {
  Batch batch(*this, cells.size(), on_result);
  std::set<const PreparedEnvironment*> needed;
  for (const Cell& cell : cells) {
    if (cell.runs()) needed.insert(cell.torch);
  }
  const auto needs_torch = [&](size_t column) { return needed.contains(&stand_ins[column]); };
  const auto prepare = [&](size_t column, EnvironmentManager& manager) {
    PreparedEnvironment& torch = stand_ins[column];
    torch = needs_torch(column) ? manager.prepare(choices[column])
                                : PreparedEnvironment{.label = choices[column].label};
    std::vector<std::pair<size_t, Cell>> own;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i].torch == &torch) own.emplace_back(i, moved_to(cells[i], torch));
    }
    admit(batch, manager, own);
  };

  std::vector<size_t> to_install;
  for (size_t column = 0; column < choices.size(); ++column) {
    if (needs_torch(column) && manager_->needs_install(choices[column])) {
      to_install.push_back(column);
      continue;
    }
    EnvironmentManager& own = providers_.emplace_back(manager_->sibling());
    batch.dispatcher.scheduler().add(
        {.seconds = kUrgent, .work = [&prepare, &own, column] { prepare(column, own); }});
  }
  // One after another, since they share the network, and beside the cells that can already run.
  batch.dispatcher.scheduler().add({.cores = 0, .work = [&] {
                                      for (const size_t column : to_install)
                                        prepare(column, *manager_);
                                    }});
  batch.dispatcher.scheduler().run();
  note_reuse(batch.finished);
  return std::move(batch.finished);
}

void Runner::note_reuse(const std::vector<Finished>& finished) {
  std::vector<int64_t> reused;
  for (const Finished& each : finished) {
    if (each.result.cached) reused.push_back(each.id);
  }
  try {
    store_.reuse(run_id_, reused);
  } catch (const Error& problem) {
    if (std::exchange(all_stored_, false)) status_->note(problem.what());
  }
}

void Runner::admit(Batch& batch, EnvironmentManager& manager,
                   const std::vector<std::pair<size_t, Cell>>& cells) {
  std::vector<Order> orders;
  for (const auto& [index, planned] : cells) {
    const Cell cell = with_dependencies(planned, manager);
    if (!cell.runs()) {
      record(batch, index, judge(cell, {}));
      continue;
    }
    batch.dependence.note_files_of(cell);
    std::optional<StoredResult> earlier = newest_of(cell);
    if (earlier && batch.settings.reuse && batch.dependence.can_reuse(earlier->result, cell)) {
      earlier->result.cached = true;
      const std::scoped_lock lock(mutex_);
      batch.on_result(index, earlier->result);
      batch.finished[index] = {.result = std::move(earlier->result), .id = earlier->id};
      continue;
    }
    const bool is_known = earlier && earlier->result.outcome && earlier->result.peak_bytes > 0;
    const double bytes = cell.gpus != nullptr ? kBytesACudaRank : kBytesARank;
    orders.push_back({.cell = cell,
                      .seconds = is_known ? earlier->result.seconds : kSecondsARank * cell.ranks,
                      .bytes = is_known ? earlier->result.peak_bytes : bytes * cell.ranks,
                      .finished = [this, &batch, place = index, cell](Result result) {
                        batch.dependence.sign(cell, result);
                        record(batch, place, std::move(result));
                      }});
  }
  batch.dispatcher.add(std::move(orders));
}

Cell Runner::with_dependencies(const Cell& cell, EnvironmentManager& manager) {
  if (!cell.runs()) return cell;
  const Dependencies dependencies = cell.dependencies();
  if (!dependencies.python && dependencies.requirements.empty()) return cell;
  std::unique_lock lock(mutex_);
  const auto [entry, added] =
      overlays_.try_emplace({cell.target, dependencies.identity(), cell.torch});
  lock.unlock();  // only one thread has this environment
  if (added) entry->second = manager.prepare_with(*cell.torch, dependencies);
  return moved_to(cell, entry->second);
}

std::optional<StoredResult> Runner::newest_of(const Cell& cell) {
  const Result wanted = judge(cell, {});
  const std::scoped_lock lock(mutex_);
  try {
    return store_.newest_like(wanted);
  } catch (const Error&) {
    return std::nullopt;  // a damaged result only means that the cell runs again
  }
}

void Runner::record(Batch& batch, size_t index, Result result) {
  const std::scoped_lock lock(mutex_);
  Finished& finished = batch.finished[index];
  finished = keep(std::move(result));
  if (!was_cut_short(finished.result)) batch.on_result(index, finished.result);
}

Finished Runner::keep(Result result) {
  Finished finished{.result = std::move(result)};
  if (was_cut_short(finished.result)) return finished;
  if (finished.result.unwatched && !std::exchange(has_warned_, true)) {
    status_->note(
        "warning: no Python was seen to start, so nothing confirms which torch ran. A command "
        "that sets PYTHONPATH should keep the old value in it.");
  }
  try {
    finished.id = store_.add(run_id_, finished.result);
  } catch (const Error& problem) {  // the matrix and the files can still carry the results
    if (std::exchange(all_stored_, false)) status_->note(problem.what());
  }
  return finished;
}

Strings Runner::problems() const {
  if (all_stored_) return {};
  return {"some results could not be stored in " + results_folder().string()};
}

std::vector<Call> Runner::calls_of(const Cell& cell) {
  const Cell ready = with_dependencies(cell, *manager_);
  if (!ready.runs() || ready.target->language == Language::kCpp) return {};
  const std::optional<FileLock> turn = lock_machine_shared(*status_);
  const TempFolder logs;
  ExecutorSettings settings = settings_.executor;
  settings.logs = logs.path();
  settings.passed_on["TORCHREPRO_TRACE"] = "1";
  const Execution execution = execute(ready, {}, settings);
  std::vector<Call> calls;
  for (const RankReport& report : execution.observation.ranks) append(calls, report.calls);
  return calls;
}

}  // namespace torchrepro
