// Gives the orders for one benchmark, to sides whose ranks all wait at it.
#pragma once

#include <optional>
#include <random>

#include "bench/desk.hpp"
#include "bench/samples.hpp"

namespace torchrepro {

// How a benchmark is taken. All sides take equally many steps, or a leak would not compare.
struct Pace {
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
std::optional<Pace> rehearse(const std::string& benchmark, Desk& desk);

// One round for each desk.
std::optional<Rounds> take_turns(const Pace& pace, const std::vector<Desk*>& desks,
                                 std::mt19937& random);

// The benchmarks that all sides reach in the same order, each at the slowest side's pace.
std::vector<Pace> common_paces(const std::vector<std::vector<Pace>>& sides);

}  // namespace torchrepro
