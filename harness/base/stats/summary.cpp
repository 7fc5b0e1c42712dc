#include "stats/summary.hpp"

#include <algorithm>
#include <numeric>

namespace torchrepro {

double mean(const Numbers& numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 0.0) / static_cast<double>(numbers.size());
}

double median(Numbers numbers) {
  const auto middle = numbers.begin() + (std::ssize(numbers) / 2);
  std::ranges::nth_element(numbers, middle);
  const double upper = numbers.at(numbers.size() / 2);
  return numbers.size() % 2 == 1 ? upper : (*std::max_element(numbers.begin(), middle) + upper) / 2;
}

double midmean(Numbers numbers) {
  std::sort(numbers.begin(), numbers.end());
  const std::ptrdiff_t quarter = std::ssize(numbers) / 4;
  return mean({numbers.begin() + quarter, numbers.end() - quarter});
}

}  // namespace torchrepro
