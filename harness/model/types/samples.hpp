// What was measured, before anything is concluded from it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "stats/summary.hpp"

namespace torchrepro {

// One benchmark in one set of processes. Of several ranks, the slowest or largest counts.
struct Round {
  Numbers turns;  // seconds a step; the sides' turns of one number were taken together
  double compile_seconds = 0;
  double compiles = 0;  // of the whole process
  double recompiles = 0;
  double memory = 0;    // bytes that the steady steps add
  double retained = 0;  // of those, what is still held afterwards
  double peak = 0;      // bytes of the whole process
  double device_memory = 0;
};

using Rounds = std::vector<Round>;

struct Samples {
  std::string benchmark;
  double step_seconds = 0;    // that set the pace
  int64_t steps = 1;          // in a turn
  std::vector<Rounds> sides;  // one or two, equally long
};

}  // namespace torchrepro
