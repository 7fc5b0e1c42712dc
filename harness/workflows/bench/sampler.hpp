// Takes rounds of one or two cells until they have shown enough.
#pragma once

#include <functional>

#include "compare/comparison.hpp"
#include "run/runner.hpp"
#include "types/benchmark_run.hpp"

namespace torchrepro {

struct Sampling {
  ComparisonRules rules;
  std::optional<double> budget;  // seconds; without one, a minute or else enough rounds to decide
  size_t least_rounds = 0;       // within the budget
  Strings only;                  // the benchmarks to take; empty for all
  bool fresh = false;            // no rank is forked
  std::optional<double> round_seconds;
  std::optional<double> step_seconds;  // to set the pace by, in place of the rehearsal's
  std::function<bool(const std::vector<Comparison>&)> is_enough = is_decided;
};

// Nothing else of the harness's runs meanwhile. A run that does not pass is stored, and ends the
// bout. Throws Error after an interrupt.
BenchmarkRun sample(const std::vector<Cell>& cells, const Sampling& sampling, Runner& runner,
                    Status& status);

}  // namespace torchrepro
