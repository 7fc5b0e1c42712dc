// Other tools' rules for a change of time, to hold ours against. Each takes all of two sides'
// times.
#pragma once

#include "stats/interval.hpp"

namespace torchrepro {

// The means differ by more than this factor.
Change by_threshold(const Numbers& first, const Numbers& second, double factor);

// As in asv 0.6: the medians differ by more than the factor, and a Mann-Whitney test gives p <
// 0.002.
Change by_asv(const Numbers& first, const Numbers& second, double factor);

}  // namespace torchrepro
