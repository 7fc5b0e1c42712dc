// One side of a comparison: a cell that is run again and again, and paused at each benchmark.
#pragma once

#include <atomic>
#include <thread>

#include "execute/benchmark_server.hpp"
#include "run/runner.hpp"

namespace torchrepro {

class Side {
 public:
  // Compiles the cell if it is C++. `name` keeps this side's logs apart from the other's.
  Side(Cell cell, std::string name, Runner& runner, Status& status);

  // Starts a run, forked from `warm` or else in new processes. With `keeps_kernels`, Inductor
  // reuses the kernels that this side's earlier runs compiled.
  void start(const WarmInterpreter* warm, bool keeps_kernels, Variables variables);

  // Waits for the run to reach a new benchmark, and returns its name, or nothing if the run ends.
  std::optional<std::string> next();

  // The server controls the ranks while they wait at the benchmark that `next` returned.
  [[nodiscard]] BenchmarkServer& server() { return server_; }

  // Lets the run continue to its end, and returns its result. A training loop that waits for the
  // harness is killed instead, and judged on its work so far: it may have days to go, and its
  // handlers might save a half-trained model.
  Result finish();

  // Whether the last run was killed in its training loop.
  [[nodiscard]] bool was_stopped() const { return was_stopped_; }

  // Whether the last run trained in several processes that are not the ranks of one group.
  [[nodiscard]] bool has_several_loops() const {
    return has_repeated_its_loop_ || server_.met_another_loop();
  }

  [[nodiscard]] const Cell& cell() const { return cell_; }

  // Returns the names that a run has passed to `bench` more than once.
  [[nodiscard]] const Strings& repeated() const { return repeated_; }

 private:
  [[nodiscard]] std::vector<Gpu> gpus() const;

  Cell cell_;
  std::string name_;
  Runner* runner_;
  Status* status_;
  std::optional<CppBuild> build_;
  std::optional<KernelFolder> kernels_;
  BenchmarkServer server_;
  Strings reached_;
  Strings repeated_;
  std::string wait_problem_;  // This says that only some ranks reached a benchmark.
  Result result_;
  bool was_stopped_ = false;
  bool has_repeated_its_loop_ = false;
  std::stop_source cut_short_;
  std::atomic<bool> has_ended_ = true;
  std::jthread run_;  // The thread is declared last, because it uses the other members.
};

}  // namespace torchrepro
