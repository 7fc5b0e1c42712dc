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
  Timed timed = Timed::kMarked;
  int64_t loop_steps = 0;  // A training loop is known to have this many steps after its first.
  // The loop waits, and has this many processes or threads that may load its data.
  int workers = 0;
  bool has_pauses = false;  // A few steps take much longer, so a round has all that were seen.

  [[nodiscard]] int64_t steps_per_turn() const;
  [[nodiscard]] int64_t untimed_steps_per_turn() const;
  [[nodiscard]] int turns_per_round() const;
};

constexpr int kFewestTurns = 4;
// A turn has this many steps for each worker that the loop waits for.
constexpr int kStepsForAWorker = 8;

// Returns the request to time this many steps.
std::string timing_request(int64_t steps, int64_t untimed = 0);

// The next three functions return nothing if a rank leaves the benchmark early.

// Runs the warm-up steps, and returns the seconds of each step that compiled something.
std::optional<Numbers> warm_up(const StepPlan& plan, BenchmarkServer& server);

// Finds out how many steps trigger compilation, and how long a step takes after that.
std::optional<StepPlan> plan_steps(const std::string& benchmark, BenchmarkServer& server);

// Measures one round, and returns a Round for each server.
std::optional<Rounds> take_turns(const StepPlan& plan, const std::vector<BenchmarkServer*>& servers,
                                 std::mt19937& random);

// Fits the plan of a training loop into this many steps, which must be at least kFewestTurns.
void limit_loop(StepPlan& plan, int64_t steps);

// Returns the benchmarks that all sides reach in the same order, with the slowest side's step time.
std::vector<StepPlan> common_plans(const std::vector<std::vector<StepPlan>>& sides);

}  // namespace torchrepro
