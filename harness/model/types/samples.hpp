// What a benchmark measured, before anything is concluded from it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stats/summary.hpp"

namespace torchrepro {

// One benchmark in one set of processes. With several ranks, the slowest or largest value counts.
struct Round {
  Numbers turns;  // These are seconds per step. The sides' turns at one index were taken together.
  double compile_seconds = 0;
  double compiles = 0;  // This counts the compilations of the whole process.
  double recompiles = 0;
  double memory = 0;    // The steps after the warm-up add this many bytes.
  double retained = 0;  // This many of those bytes are still held afterwards.
  double peak = 0;      // This is the peak of the whole process, in bytes.
  double device_memory = 0;
};

using Rounds = std::vector<Round>;

struct Samples {
  std::string benchmark;
  double step_seconds = 0;    // This estimate of a step's time set the length of the turns.
  int64_t steps = 1;          // This is the number of steps in a turn.
  std::vector<Rounds> sides;  // There are one or two sides, with equally many rounds.
};

}  // namespace torchrepro
