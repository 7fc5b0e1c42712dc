// What a benchmark measured, before anything is concluded from it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stats/summary.hpp"

namespace torchrepro {

// What a benchmark's step is.
enum class Timed {
  kMarked,  // It is a function that the program passed to `torchrepro.bench`.
  kSteps,   // It is the program's own work from one update of its optimiser to the next.
  kProcess  // It is the whole program.
};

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
  double startup_seconds = 0;  // Only a program that marks no benchmark has this.
  bool is_whole_process = false;
};

using Rounds = std::vector<Round>;

struct Samples {
  std::string benchmark;
  double step_seconds = 0;    // This estimate of a step's time set the length of the turns.
  int64_t steps = 1;          // This is the number of steps in a turn.
  std::vector<Rounds> sides;  // There are one or two sides, with equally many rounds.
  Timed timed = Timed::kMarked;
};

}  // namespace torchrepro
