// The rules by which other tools detect a change in time, for comparison with `bench`. Each takes
// all the times of two sides.
#pragma once

#include "stats/interval.hpp"

namespace torchrepro {

// Reports a change if the means differ by more than `factor`.
Change by_threshold(const Numbers& first, const Numbers& second, double factor);

// Reports a change as asv 0.6 does: if the medians differ by more than `factor`, and a Mann-Whitney
// test gives p < 0.002.
Change by_asv(const Numbers& first, const Numbers& second, double factor);

}  // namespace torchrepro
