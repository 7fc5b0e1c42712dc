// Tells a patch that removes a failure's cause from one that only avoids the work that failed.
#pragma once

#include <optional>

#include "proof/trace.hpp"
#include "types/result.hpp"

namespace torchrepro {

struct TracedRun {
  Result result;
  Trace trace;
};

// Returns a line of one of the target's own files, or "" if it has no such line.
using LineReader = std::function<std::string(const std::string& file, int line)>;

// Returns what the good version does and the patched one leaves out, or "" if there is nothing.
std::string work_skipped_by(const TracedRun& patched, const TracedRun& good, const TracedRun& bad,
                            const LineReader& read_line);

// Whether a patched run calls nearly all that both versions call, up to the bad one's failure.
bool comes_as_far_as(const Trace& patched, const Trace& good, const Trace& bad);

}  // namespace torchrepro
