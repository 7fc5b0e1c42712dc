// One number for many. None of these takes an empty list.
#pragma once

#include <vector>

namespace torchrepro {

using Numbers = std::vector<double>;

double mean(const Numbers& numbers);
double median(Numbers numbers);

// The mean of the middle half: nearly as precise as the mean, and blind to outliers.
double midmean(Numbers numbers);

}  // namespace torchrepro
