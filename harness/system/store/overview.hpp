// What a report takes from the store.
#pragma once

#include "store/store.hpp"
#include "util/json.hpp"

namespace torchrepro {

// An object with these. A batch counts as one run. Throws Error.
//   run      the last matrix: its `id`, when it `started`, and whether it `is_whole`; or null
//   cells    its results, each with its `id`, and when it was `started`
//   older    with `with_older`, each cell's newest result before it that is no skip and no error
//   earlier  the same in brief, from whole matrices alone and with its `run`; and the newest skip
Json overview_of(Store& store, bool with_older);

}  // namespace torchrepro
