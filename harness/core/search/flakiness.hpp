// How far passes can be trusted when a failure shows only in some runs. The rate is taken to be
// the same on every bad version, and any rate to be as likely as another before the first run.
#pragma once

#include <vector>

namespace torchrepro {

// Runs on versions that are known to be bad.
struct FailureCounts {
  int failures = 0;
  int passes = 0;
};

// The chance that a bad version passes this many times in a row.
double chance_of_missing(FailureCounts evidence, int passes);

// The fewest passes, up to `most`, that leave at most that chance.
int passes_needed(FailureCounts evidence, double chance, int most);

// The chance that the last good version really is good. `passes` has each version's count, from
// that one back to the good end, and 0 for one that was not tried.
double confidence_in(FailureCounts evidence, const std::vector<int>& passes);

}  // namespace torchrepro
