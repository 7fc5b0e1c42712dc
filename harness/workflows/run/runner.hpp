// Prepares, executes, judges and stores cells. Every command that runs a target uses this.
#pragma once

#include "envs/environment_manager.hpp"
#include "envs/environment_provider.hpp"
#include "host/locations.hpp"
#include "plan/grid.hpp"
#include "run/repeated_cell.hpp"
#include "run/run_settings.hpp"
#include "store/store.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

// Returns the end of the log of the rank that failed, or "" if no rank failed.
std::string log_of(const Result& result, const fs::path& results = results_folder());

// Everything that one runner runs is one run in the store.
class Runner {
 public:
  Runner(Executor& executor, EnvironmentProvider& environments, Store& store, Status& status,
         RunSettings settings);

  // Runs one cell whose torch is already prepared, as one more of `repeats` if that is set.
  Result run(const Cell& cell, std::shared_ptr<RepeatedCell> repeats = nullptr);

  // Runs a prepared cell once in new processes, and keeps neither its result nor its logs.
  Result try_once(const Cell& cell);

  // Prepares each torch that the cells at `cell_indexes` need, and starts its cells as soon as it
  // is ready. Each cell is reported as it ends. The results are in the order of `cell_indexes`.
  std::vector<Result> run(const Grid& grid, const CellIndexes& cell_indexes, Reporter& reporter);

  // Stores a result that was made elsewhere, and sets its id. Do not call this while cells run.
  Result save(Result result);

  // Stores a result whose verdict has changed since it was stored.
  void revise(Result& result);

  // Returns the cell on an environment that has its target's dependencies.
  Cell with_dependencies(const Cell& cell) { return with_dependencies(cell, *environments_); }

  // Marks this run as a matrix of that many cells, so that reports include it.
  void mark_as_matrix(size_t cells) { store_->mark_as_matrix(run_id_, cells); }

  [[nodiscard]] const RunSettings& settings() const { return settings_; }
  [[nodiscard]] Executor& executor() { return *executor_; }
  [[nodiscard]] Store& store() { return *store_; }
  [[nodiscard]] int64_t run_id() const { return run_id_; }
  [[nodiscard]] Strings problems() const;

 private:
  struct Batch;
  using CellsByIndex = std::map<size_t, Cell>;

  void prepare_and_queue(Batch& batch, EnvironmentProvider& provider, const ResolvedTorch& choice,
                         CellsByIndex cells);
  void queue(Batch& batch, EnvironmentProvider& provider, const CellsByIndex& cells);
  Cell with_dependencies(const Cell& cell, EnvironmentProvider& provider);
  std::optional<Result> newest_of(const Cell& cell);
  void record(Batch& batch, size_t cell_index, Result result);
  void record_skipped(Batch& batch, const CellsByIndex& cells);
  void record_reuse(const std::vector<Result>& results);

  Executor* executor_;
  EnvironmentProvider* environments_;
  Store* store_;
  Status* status_;
  RunSettings settings_;
  int64_t run_id_;
  int batches_ = 0;
  // Each provider holds the locks that keep its environments from being removed.
  std::vector<std::unique_ptr<EnvironmentProvider>> thread_providers_;
  std::mutex mutex_;  // This guards the store, the reporter and the members below.
  bool all_stored_ = true;
  bool has_warned_of_no_python_ = false;
  std::map<Strings, std::shared_ptr<const PreparedEnvironment>> overlays_;
};

// A runner on this machine, with the user's cache of environments and the user's store.
struct LocalRunner {
  // If `replacement` is set, it executes the cells.
  LocalRunner(Status& status, EnvironmentSettings environment_settings, RunSettings settings,
              Executor* replacement = nullptr)
      : environments(Cache(cache_folder()), status, std::move(environment_settings)),
        store(results_folder()),
        runner(replacement != nullptr ? *replacement : executor, environments, store, status,
               std::move(settings)) {}

  LocalExecutor executor;
  EnvironmentManager environments;
  Store store;
  Runner runner;
};

}  // namespace torchrepro
