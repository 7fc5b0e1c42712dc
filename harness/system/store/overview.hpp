// Reads from the store the results that a report shows.
#pragma once

#include "store/store.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns an object with these fields. A batch counts as one run. Throws Error.
//   run      is the last matrix (its `id`, when it `started`, and whether it `is_whole`), or null.
//   cells    holds that matrix's results, each with its `id` and when it was `started`.
//   older    holds each cell's newest earlier result that is neither a skip nor an error. It is
//            empty without `with_older`.
//   earlier  summarises such results, and each cell's newest skip, from whole matrices only. Each
//            summary names its `run`.
Json overview_of(Store& store, bool with_older);

}  // namespace torchrepro
