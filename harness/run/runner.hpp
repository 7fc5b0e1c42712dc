// Sends cells down the one path that `run` and `bisect` share: dependencies, execute, judge, store.
#pragma once

#include <functional>
#include <map>

#include "execute/executor.hpp"
#include "judge/judge.hpp"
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
  Runner(Provider& provider, Status& status, ExecutorSettings settings, Standards standards = {});

  // In the order of `cells`. `on_result` hears of each as it ends.
  std::vector<Finished> run(const std::vector<Cell>& cells,
                            const std::function<void(const Result&)>& on_result = {});

  // Runs the cell under a profiler, and stores nothing. Empty if the process did not get to exit.
  std::vector<Call> calls_of(const Cell& cell);

  [[nodiscard]] Store& store() { return store_; }
  [[nodiscard]] int64_t run_id() const { return run_id_; }
  [[nodiscard]] bool all_stored() const { return all_stored_; }

 private:
  Cell with_dependencies(const Cell& cell);

  Provider* provider_;
  Status* status_;
  ExecutorSettings settings_;
  Standards standards_;
  Store store_;
  int64_t run_id_;
  int batches_ = 0;
  bool all_stored_ = true;
  bool has_warned_ = false;
  std::map<std::pair<const Case*, const Supplied*>, Supplied> overlays_;
};

}  // namespace torchrepro
