#include "types/comparison.hpp"

namespace torchrepro {

std::string Reading::verdict() const {
  const bool is_time = measure->unit == Unit::kSeconds;
  if (change == Change::kUp) return is_time ? "slower" : "more";
  if (change == Change::kDown) return is_time ? "faster" : "less";
  return change == Change::kSame ? "same" : "inconclusive";
}

}  // namespace torchrepro
