// Formats measurements for display.
#pragma once

#include "types/comparison.hpp"

namespace torchrepro {

// Returns text such as "4.12 ms", "38 MB" or "3".
std::string quantity_text(double value, Unit unit);

// These take logarithms, and return "1.052" and "1.031 to 1.074". An interval is rounded outwards.
std::string ratio_text(double logarithm);
std::string interval_text(const Estimate& logarithm);

// Returns text such as "step time: 1.052 times (1.031 to 1.074), 4.33 ms against 4.12 ms".
std::string comparison_text(const std::string& benchmark, const Reading& reading);

}  // namespace torchrepro
