// Times one benchmark in alternating turns, on sides whose ranks are all waiting at it.
#pragma once

#include <optional>
#include <random>

#include "execute/benchmark_server.hpp"
#include "types/samples.hpp"

namespace torchrepro {

// Says how many steps a benchmark runs. All sides run equally many, so that leaks can be compared.
struct StepPlan {
  std::string benchmark;
  int warm_up_steps = 1;
  double step_seconds = 0;
  // Each side is timed for this long in a round. Processes differ more than turns do, so more
  // rounds are worth more than longer ones.
  double round_seconds = 0.3;

  [[nodiscard]] int64_t steps_per_turn() const;
  [[nodiscard]] int turns_per_round() const;
};

// The next two functions return nothing if a rank leaves the benchmark early.

// Finds out how many steps trigger compilation, and how long a step takes after that.
std::optional<StepPlan> plan_steps(const std::string& benchmark, BenchmarkServer& server);

// Measures one round, and returns a Round for each server.
std::optional<Rounds> take_turns(const StepPlan& plan, const std::vector<BenchmarkServer*>& servers,
                                 std::mt19937& random);

// Returns the benchmarks that all sides reach in the same order, with the slowest side's step time.
std::vector<StepPlan> common_plans(const std::vector<std::vector<StepPlan>>& sides);

}  // namespace torchrepro
