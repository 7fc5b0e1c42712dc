#include "search/flakiness.hpp"

namespace torchrepro {

// Laplace's rule of succession, once for each pass.
double chance_of_missing(FailureCounts evidence, int passes) {
  double chance = 1;
  for (int i = 0; i < passes; ++i) {
    chance *= (evidence.passes + i + 1.0) / (evidence.passes + evidence.failures + i + 2.0);
  }
  return chance;
}

int passes_needed(FailureCounts evidence, double chance, int most) {
  int passes = 1;
  while (passes < most && chance_of_missing(evidence, passes) > chance) ++passes;
  return passes;
}

// Each earlier place of the boundary needs all the passes behind it to have been luck.
double confidence_in(FailureCounts evidence, const std::vector<int>& passes) {
  double rivals = 0;
  int lucky = 0;
  for (const int count : passes) {
    lucky += count;
    rivals += chance_of_missing(evidence, lucky);
  }
  return 1 / (1 + rivals);
}

}  // namespace torchrepro
