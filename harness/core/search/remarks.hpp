// Says why a search stopped where it did, and what to try next.
#pragma once

#include "search/criterion.hpp"
#include "types/bisect_result.hpp"

namespace torchrepro {

// Explains why --good and --bad behaved alike. `result` must have their probes, with the bad end's
// first.
void explain_ends(const Ends& ends, BisectResult& result);

// Explains a search in which no version passed.
void explain_missing_good(const Probe& good_end, const Probe& first_bad, BisectResult& result);

// Adds a note that says why the nightlies could not narrow a boundary any further.
void note_on_nightlies(const Version& older, const Version& newer, bool none_between,
                       Strings& notes);

}  // namespace torchrepro
