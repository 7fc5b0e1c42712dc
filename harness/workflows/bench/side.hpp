// One side of a comparison: a cell that is run again and again, and paused at each benchmark.
#pragma once

#include <atomic>
#include <thread>

#include "execute/benchmark_server.hpp"
#include "run/run_settings.hpp"
#include "run/runner.hpp"

namespace torchrepro {

class Side {
 public:
  // `name` sets its logs apart. Builds a C++ cell.
  Side(Cell cell, std::string name, Runner& runner, Status& status);

  // Without `warm`, in new processes. With `keeps_kernels`, Inductor finds those that this side's
  // earlier runs compiled.
  void start(const WarmInterpreter* warm, bool keeps_kernels, Variables variables);

  // Waits for a benchmark that this run has not reached before. None once the run has ended.
  std::optional<std::string> next();

  // Of the benchmark that `next` returned.
  [[nodiscard]] BenchmarkServer& server() { return server_; }

  // Lets the run go on to its end.
  Result finish();

  [[nodiscard]] const Cell& cell() const { return cell_; }

  // The names that a run has given to `bench` more than once.
  [[nodiscard]] const Strings& repeated() const { return repeated_; }

 private:
  Cell cell_;
  std::string name_;
  Runner* runner_;
  Status* status_;
  std::optional<CppBuild> build_;
  std::optional<KernelFolder> kernels_;
  BenchmarkServer server_;
  Strings reached_;
  Strings repeated_;
  std::string stranded_;  // why some ranks waited in vain
  Result result_;
  std::atomic<bool> has_ended_ = true;
  std::jthread run_;  // last, since it uses the rest
};

}  // namespace torchrepro
