// Summary statistics. Each function needs at least one number.
#pragma once

#include <vector>

namespace torchrepro {

using Numbers = std::vector<double>;

double mean(const Numbers& numbers);
double median(Numbers numbers);

// Returns the mean of the middle half, which is nearly as precise as the mean but ignores outliers.
double midmean(Numbers numbers);

}  // namespace torchrepro
