// Decides, for each call site, whether the second side computes something else.
#pragma once

#include <functional>

#include "calls/recording.hpp"

namespace torchrepro {

struct CallLogs {
  RecordedRun first;
  std::optional<RecordedRun> second;  // Two devices are compared on one run of the program.
  ReplayedCalls first_replay;
  ReplayedCalls second_replay;
  std::function<RecordedRun()> repeat_first;  // This runs the program again on the first version.
};

// Whether the program ran to its end, or to the step at which it was to be stopped.
bool ran_through(const Result& run, const RecordedRun& recorded);

// Fills in all of `findings` but its two sides, which it reads.
void find_call_differences(const CallLogs& logs, DiffFindings& findings);

}  // namespace torchrepro
