// Benchmarks one or two cells in rounds, until the comparison is decided or the time runs out.
#pragma once

#include <functional>

#include "compare/comparison.hpp"
#include "run/runner.hpp"
#include "types/benchmark_run.hpp"

namespace torchrepro {

struct Sampling {
  ComparisonRules rules;
  // The budget is in seconds. The default is a minute, but at least 10 rounds while undecided.
  std::optional<double> budget;
  size_t min_rounds = 0;  // A `budget` that is given overrides this.
  Strings only;           // Only these benchmarks run, or all if it is empty.
  bool fresh = false;     // Every rank is a new process, and none is forked.
  bool stores_failure = true;
  bool profiles = false;  // A benchmark that is slower gets one more round, under the profiler.
  // By default, a plain target's marks are timed, or else its training loop, or else its process.
  std::optional<Timed> timed;
  std::optional<double> round_seconds;
  std::optional<double> step_seconds;  // This replaces the step time that the trial run finds.
  std::function<bool(const std::vector<Comparison>&)> is_enough = is_decided;
};

// Locks the machine against other torchrepro runs while it measures. A side that does not pass ends
// the measurement, and its failure is stored. Throws Error after an interrupt.
BenchmarkRun sample(const std::vector<Cell>& cells, const Sampling& sampling, Runner& runner,
                    Status& status);

}  // namespace torchrepro
