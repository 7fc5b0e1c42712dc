#include "search/flakiness.hpp"

namespace torchrepro {

// This applies Laplace's rule of succession once for each pass.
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

// The boundary can lie earlier only if all the passes after that place were luck.
double confidence_in(FailureCounts evidence, const std::vector<int>& passes) {
  double earlier_odds = 0;
  int lucky = 0;
  for (const int count : passes) {
    lucky += count;
    earlier_odds += chance_of_missing(evidence, lucky);
  }
  return 1 / (1 + earlier_odds);
}

}  // namespace torchrepro
