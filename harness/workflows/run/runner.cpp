#include "run/runner.hpp"

#include "host/machine_lock.hpp"
#include "run/dispatcher.hpp"
#include "run/input_hasher.hpp"
#include "run/suite_runner.hpp"
#include "util/contains.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

// These estimates are for a cell that has not run before.
constexpr double kSecondsPerRank = 1;
constexpr double kBytesPerRank = 500e6;
constexpr double kBytesPerCudaRank = 2e9;

Job job_for(const Cell& cell, const std::optional<Result>& earlier) {
  if (earlier && earlier->judgement.outcome && earlier->usage.peak_bytes > 0)
    return {.cell = cell, .seconds = earlier->usage.seconds, .bytes = earlier->usage.peak_bytes};
  return {.cell = cell,
          .seconds = kSecondsPerRank * cell.ranks,
          .bytes = (cell.gpus ? kBytesPerCudaRank : kBytesPerRank) * cell.ranks};
}

bool any_runs(const std::map<size_t, Cell>& cells) {
  return std::ranges::any_of(cells, [](const auto& entry) { return entry.second.runs(); });
}

RunSettings with_logs_of_batch(RunSettings settings, int batch) {
  if (batch > 1) settings.executor.logs += "." + std::to_string(batch);
  return settings;
}

// An interrupted cell is not stored, so that it does not replace an earlier result.
bool was_interrupted(const Result& result) {
  return interrupting_signal() != 0 && result.judgement.verdict == Verdict::kError;
}

}  // namespace

// The state of one call of `run`.
struct Runner::Batch {
  Batch(Runner& runner, Reporter& listener)
      : machine_lock(lock_machine_shared(*runner.status_)),
        settings(with_logs_of_batch(runner.settings_, ++runner.batches_)),
        hasher(settings),
        dispatcher(*runner.executor_, settings, *runner.status_),
        reporter(&listener) {}

  std::optional<FileLock> machine_lock;
  RunSettings settings;
  InputHasher hasher;
  Dispatcher dispatcher;
  Reporter* reporter;
  std::shared_ptr<RepeatedCell> repeats;
  std::map<size_t, Result> results;
};

std::string log_of(const Result& result, const fs::path& results) {
  if (!result.judgement.failure || !result.judgement.failure->rank) return "";
  const auto rank = static_cast<size_t>(*result.judgement.failure->rank);
  if (rank >= result.provenance.logs.size()) return "";
  return printable(read_tail(results / result.provenance.logs[rank], 1U << 20U));
}

Runner::Runner(Executor& executor, EnvironmentProvider& environments, Store& store, Status& status,
               RunSettings settings)
    : executor_(&executor),
      environments_(&environments),
      store_(&store),
      status_(&status),
      settings_(std::move(settings)),
      run_id_(store.begin_run()) {
  settings_.results = store.folder();
  settings_.executor.logs = store.folder() / "logs" / std::to_string(run_id_);
}

Result Runner::run(const Cell& cell, std::shared_ptr<RepeatedCell> repeats) {
  Reporter silent;
  Batch batch(*this, silent);
  batch.repeats = std::move(repeats);
  queue(batch, *environments_, {{0, cell}});
  batch.dispatcher.scheduler().run();
  return std::move(batch.results.at(0));
}

Result Runner::try_once(const Cell& cell) {
  const Cell ready = with_dependencies(cell);
  if (!ready.runs()) return judge(ready, {});
  std::optional<CppBuild> build;
  if (ready.target->language == Language::kCpp)
    build = executor_->build(ready, *status_, Optimised::kNo);
  const std::optional<FileLock> machine_lock = lock_machine_shared(*status_);
  const TempFolder logs;
  RunSettings settings = settings_;
  settings.results = settings.executor.logs = logs.path();
  Result result =
      run_every_test(*executor_, ready, {.build = build ? &*build : nullptr}, settings, *status_);
  throw_if_interrupted();
  result.provenance.logs.clear();
  return result;
}

std::vector<Result> Runner::run(const Grid& grid, const CellIndexes& cell_indexes,
                                Reporter& reporter) {
  Batch batch(*this, reporter);
  std::map<size_t, CellsByIndex> columns;
  for (const size_t cell_index : cell_indexes)
    columns[grid.cells.at(cell_index).column][cell_index] = grid.cells[cell_index];

  // A few environments are checked all at once, so that no core waits for the last one.
  const int cores_for_each = std::ssize(columns) < 2L * settings_.cores ? 0 : 1;
  std::vector<std::function<void()>> installs;
  for (const auto& [column, cells] : columns) {
    const ResolvedTorch& choice = grid.choices[column];
    const auto work_with = [&, own = cells](EnvironmentProvider* provider) {
      return [this, &batch, &choice, own, provider] {
        prepare_and_queue(batch, *provider, choice, own);
      };
    };
    if (any_runs(cells) && environments_->needs_install(choice)) {
      installs.emplace_back(work_with(environments_));
    } else {
      thread_providers_.push_back(environments_->for_another_thread());
      batch.dispatcher.scheduler().add({.cores = cores_for_each,
                                        .seconds = kUrgent,
                                        .work = work_with(thread_providers_.back().get())});
    }
  }
  // Installs share the network, so they run one at a time, while the cells that are ready run.
  const auto install_all = [&installs] {
    for (const auto& install : installs) install();
  };
  batch.dispatcher.scheduler().add({.cores = 0, .work = install_all});
  batch.dispatcher.scheduler().run();

  std::vector<Result> results;
  results.reserve(cell_indexes.size());
  for (const size_t cell_index : cell_indexes)
    results.push_back(std::move(batch.results.at(cell_index)));
  record_reuse(results);
  return results;
}

void Runner::prepare_and_queue(Batch& batch, EnvironmentProvider& provider,
                               const ResolvedTorch& choice, CellsByIndex cells) {
  const auto torch = share(any_runs(cells) ? provider.prepare(choice)
                                           : PreparedEnvironment{.label = choice.label});
  for (auto& [cell_index, cell] : cells) cell = with_environment(cell, torch);
  queue(batch, provider, cells);
}

void Runner::queue(Batch& batch, EnvironmentProvider& provider, const CellsByIndex& cells) {
  std::vector<Job> jobs;
  CellsByIndex skipped;
  for (const auto& [cell_index, planned] : cells) {
    const Cell cell = with_dependencies(planned, provider);
    if (!cell.runs()) {
      if (cell.error.empty()) {
        skipped[cell_index] = cell;
      } else {
        record(batch, cell_index, judge(cell, {}));
      }
      continue;
    }
    batch.hasher.hash_sources_of(cell);
    std::optional<Result> earlier = newest_of(cell);
    if (earlier && batch.settings.reuse && batch.hasher.can_reuse(*earlier, cell)) {
      earlier->provenance.cached = true;
      earlier->judgement.same_across = cell.target->same_across;
      record(batch, cell_index, std::move(*earlier));
      continue;
    }
    jobs.push_back(job_for(cell, earlier));
    jobs.back().repeats = batch.repeats;
    jobs.back().finished = [this, &batch, index = cell_index, cell](Result result) {
      batch.hasher.add_fingerprint(cell, result);
      record(batch, index, std::move(result));
    };
  }
  record_skipped(batch, skipped);
  batch.dispatcher.add(std::move(jobs));
}

Cell Runner::with_dependencies(const Cell& cell, EnvironmentProvider& provider) {
  if (!cell.runs()) return cell;
  const Dependencies dependencies = cell.dependencies();
  if (dependencies.are_none()) return cell;
  Strings key = {cell.target->folder, cell.target->name, cell.environment().facts.id,
                 cell.device()};
  append(key, dependencies.identity());
  std::unique_lock lock(mutex_);
  if (!overlays_.contains(key)) {
    lock.unlock();  // An install may take minutes.
    auto overlay = share(provider.prepare_with(*cell.torch, dependencies));
    lock.lock();
    overlays_.emplace(key, std::move(overlay));
  }
  return with_environment(cell, overlays_.at(key));
}

std::optional<Result> Runner::newest_of(const Cell& cell) {
  const std::scoped_lock lock(mutex_);
  try {
    return store_->newest_of(cell.key(), cell.environment().facts.id);
  } catch (const Error&) {
    return std::nullopt;  // A damaged result only means that the cell runs again.
  }
}

void Runner::record(Batch& batch, size_t cell_index, Result result) {
  const std::scoped_lock lock(mutex_);
  Result& kept = batch.results[cell_index];
  kept = result.provenance.cached ? std::move(result) : save(std::move(result));
  if (!was_interrupted(kept)) batch.reporter->cell_finished(cell_index, kept);
}

void Runner::record_skipped(Batch& batch, const CellsByIndex& cells) {
  std::vector<Result> results;
  for (const auto& [cell_index, cell] : cells) results.push_back(judge(cell, {}));
  const std::scoped_lock lock(mutex_);
  try {
    store_->add_all(run_id_, results);
  } catch (const Error& problem) {
    if (std::exchange(all_stored_, false)) status_->note(problem.what());
  }
  for (size_t i = 0; const auto& [cell_index, cell] : cells)
    batch.reporter->cell_finished(cell_index, batch.results[cell_index] = std::move(results[i++]));
}

void Runner::record_reuse(const std::vector<Result>& results) {
  std::vector<int64_t> reused;
  for (const Result& each : results) {
    if (each.provenance.cached) reused.push_back(each.id);
  }
  try {
    store_->reuse(run_id_, reused);
  } catch (const Error& problem) {
    if (std::exchange(all_stored_, false)) status_->note(problem.what());
  }
}

Result Runner::save(Result result) {
  if (was_interrupted(result)) return result;
  if (result.reported.unwatched && !std::exchange(has_warned_of_no_python_, true)) {
    status_->note(
        "warning: no Python was seen to start, so nothing confirms which torch ran. A command "
        "that sets PYTHONPATH should keep the old value in it.");
  }
  try {
    result.id = store_->add(run_id_, result);
  } catch (const Error& problem) {  // The matrix and the output files still get the result.
    if (std::exchange(all_stored_, false)) status_->note(problem.what());
  }
  return result;
}

void Runner::revise(Result& result) {
  try {
    result.id = store_->revise(run_id_, result);
  } catch (const Error& problem) {
    if (std::exchange(all_stored_, false)) status_->note(problem.what());
  }
}

Strings Runner::problems() const {
  if (all_stored_) return {};
  return {"some results could not be stored in " + store_->folder().string()};
}

}  // namespace torchrepro
