// Measurements as people read them.
#pragma once

#include "types/comparison.hpp"

namespace torchrepro {

// "4.12 ms", "38 MB", "3".
std::string quantity_text(double value, Unit unit);

// Of logarithms: "1.052", "1.031 to 1.074". An interval is rounded outwards.
std::string ratio_text(double logarithm);
std::string interval_text(const Estimate& logarithm);

// "step time: 1.052 times (1.031 to 1.074), 4.33 ms against 4.12 ms".
std::string contrast_text(const std::string& benchmark, const Reading& reading);

}  // namespace torchrepro
