// Gives the orders for one benchmark, to sides whose ranks all wait at it.
#pragma once

#include <optional>
#include <random>

#include "execute/benchmark_server.hpp"
#include "types/samples.hpp"

namespace torchrepro {

// How a benchmark is taken. All sides take equally many steps, or a leak would not compare.
struct StepPlan {
  std::string benchmark;
  int warm_up_steps = 1;
  double step_seconds = 0;
  // Of a side. Processes differ more than turns do, so more rounds are worth more than longer ones.
  double round_seconds = 0.3;

  [[nodiscard]] int64_t steps_a_turn() const;
  [[nodiscard]] int turns_a_round() const;
};

// Each of these returns none if a rank leaves the benchmark.

// Finds out how long the compiler goes on, and how long a step then takes.
std::optional<StepPlan> plan_steps(const std::string& benchmark, BenchmarkServer& server);

// One round for each desk.
std::optional<Rounds> take_turns(const StepPlan& step_plan,
                                 const std::vector<BenchmarkServer*>& servers,
                                 std::mt19937& random);

// The benchmarks that all sides reach in the same order, each at the slowest side's pace.
std::vector<StepPlan> common_plans(const std::vector<std::vector<StepPlan>>& sides);

}  // namespace torchrepro
