#include "types/measure.hpp"

#include <algorithm>
#include <cmath>

namespace torchrepro {
namespace {

template <double Round::* Field>
double field(const Round& round) {
  return round.*Field;
}

template <double Round::* Field>
bool has(const Round& round) {
  return round.*Field > 0;
}

bool always(const Round& /*round*/) { return true; }

bool has_steps(const Round& round) { return !round.is_whole_process; }

}  // namespace

double Measure::tolerated(double value, double least_fraction) const {
  return std::log1p(std::max({least_fraction, tolerance, absolute_tolerance / value}));
}

const std::array<Measure, 9>& measures() {
  static constexpr std::array<Measure, 9> kAll = {
      {{.name = "time",
        .unit = Unit::kSeconds,
        .of = [](const Round& round) { return midmean(round.turns); },
        .applies = always},
       // The mean shows a stall in a few steps, which "time" ignores as outliers.
       {.name = "mean_time",
        .unit = Unit::kSeconds,
        .of = [](const Round& round) { return mean(round.turns); },
        .applies = has_steps,
        .tolerance = 0.2},
       // Versions differ in what they import, which says nothing about a long training run.
       {.name = "startup_time",
        .unit = Unit::kSeconds,
        .of = field<&Round::startup_seconds>,
        .applies = has<&Round::startup_seconds>,
        .is_judged = false},
       {.name = "compile_time",
        .unit = Unit::kSeconds,
        .of = field<&Round::compile_seconds>,
        .applies = has<&Round::compiles>,
        .tolerance = 0.2,
        .absolute_tolerance = 0.25,
        .offset = 1e-3},
       {.name = "recompiles",
        .unit = Unit::kCount,
        .of = field<&Round::recompiles>,
        .applies = has<&Round::compiles>,
        .offset = 1},
       {.name = "memory",
        .unit = Unit::kBytes,
        .of = field<&Round::memory>,
        .applies = has_steps,
        .tolerance = 0.1,
        .absolute_tolerance = 32e6,
        .offset = 1e6},
       {.name = "retained_memory",
        .unit = Unit::kBytes,
        .of = field<&Round::retained>,
        .applies = has_steps,
        .tolerance = 0.1,
        .absolute_tolerance = 8e6,
        .offset = 1e6},
       // The tolerance is wide because releases differ by 100 MB in what they import.
       {.name = "peak_memory",
        .unit = Unit::kBytes,
        .of = field<&Round::peak>,
        .applies = has<&Round::peak>,
        .tolerance = 0.1,
        .absolute_tolerance = 256e6,
        .offset = 1},
       {.name = "device_memory",
        .unit = Unit::kBytes,
        .of = field<&Round::device_memory>,
        .applies = has<&Round::device_memory>,
        .tolerance = 0.05,
        .absolute_tolerance = 1e6,
        .offset = 1}}};
  return kAll;
}

}  // namespace torchrepro
