// Says why a search stopped where it did, and what to try next.
#pragma once

#include "search/criterion.hpp"
#include "types/bisect_result.hpp"

namespace torchrepro {

// For ends that do not differ. The finding has their probes, the bad end's first.
void explain_ends(const Ends& ends, BisectResult& result);

// For a search in which no version passed.
void explain_missing_good(const Probe& good_end, const Probe& first_bad, BisectResult& result);

// For a boundary that the nightlies could not narrow any further.
void note_on_nightlies(const Version& older, const Version& newer, bool none_between,
                       Strings& notes);

}  // namespace torchrepro
