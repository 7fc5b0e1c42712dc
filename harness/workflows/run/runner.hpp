// Sends cells down the one path that every command shares: dependencies, execute, judge, store.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>

#include "envs/environment_manager.hpp"
#include "run/settings.hpp"
#include "store/store.hpp"

namespace torchrepro {

struct Finished {
  Result result;
  int64_t id = 0;  // in the store; 0 if it is not there
};

// The end of the log of the rank that failed; "" for any other result.
std::string log_of(const Result& result);

// Everything that it runs is one run in the store.
class Runner {
 public:
  using Listener = std::function<void(size_t cell, const Result&)>;

  Runner(EnvironmentManager& manager, Status& status, RunSettings settings);

  // A cell whose environment is already supplied.
  Finished run(const Cell& cell);

  // `cells` were planned on `stand_ins`, one for each of `choices`, and these are filled in as they
  // are supplied. Results are in the order of `cells`; `on_result` hears of each as it ends.
  std::vector<Finished> run(const std::vector<Cell>& cells,
                            const std::vector<ResolvedTorch>& choices,
                            std::vector<PreparedEnvironment>& stand_ins, const Listener& on_result);

  // Stores a result that came from elsewhere. Not while cells run here.
  Finished keep(Result result);

  // Runs the cell under a profiler, and stores nothing. Empty if the process did not get to exit.
  std::vector<Call> calls_of(const Cell& cell);

  // The cell on an environment that has its target's dependencies.
  Cell with_dependencies(const Cell& cell) { return with_dependencies(cell, *manager_); }

  [[nodiscard]] const RunSettings& settings() const { return settings_; }
  [[nodiscard]] Store& store() { return store_; }
  [[nodiscard]] int64_t run_id() const { return run_id_; }
  [[nodiscard]] Strings problems() const;

 private:
  struct Batch;

  void admit(Batch& batch, EnvironmentManager& manager,
             const std::vector<std::pair<size_t, Cell>>& cells);
  Cell with_dependencies(const Cell& cell, EnvironmentManager& manager);
  std::optional<StoredResult> newest_of(const Cell& cell);
  void note_reuse(const std::vector<Finished>& finished);
  void record(Batch& batch, size_t index, Result result);

  EnvironmentManager* manager_;
  Status* status_;
  RunSettings settings_;
  Store store_;
  int64_t run_id_;
  int batches_ = 0;
  std::mutex mutex_;  // for the store, and all that follows
  bool all_stored_ = true;
  bool has_warned_ = false;
  std::list<EnvironmentManager> providers_;  // they hold the locks on what they have supplied
  std::map<std::tuple<const Case*, Strings, const PreparedEnvironment*>, PreparedEnvironment>
      overlays_;
};

}  // namespace torchrepro
