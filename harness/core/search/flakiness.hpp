// Computes how far passes can be trusted when a failure shows only in some runs. It assumes the
// same failure rate on every bad version, with a uniform prior.
#pragma once

#include <vector>

namespace torchrepro {

// Counts the runs on versions that are known to be bad.
struct FailureCounts {
  int failures = 0;
  int passes = 0;
};

// Returns the chance that a bad version passes this many times in a row.
double chance_of_missing(FailureCounts evidence, int passes);

// Returns the fewest passes, up to `most`, that a bad version reaches with at most that chance.
int passes_needed(FailureCounts evidence, double chance, int most);

// Returns the chance that the last good version really is good. `passes` has each version's count,
// from that version back to the good end, with 0 for a version that was not tried.
double confidence_in(FailureCounts evidence, const std::vector<int>& passes);

}  // namespace torchrepro
