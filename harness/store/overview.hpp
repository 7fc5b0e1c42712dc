// What a report takes from the store.
#pragma once

#include "store/store.hpp"
#include "util/json.hpp"

namespace torchrepro {

// An object with:
//   run      the last matrix, or batch of them: its `id`, when it `started`, and whether it
//   `is_whole`; or null cells    its results, each with its `id`, and when it was `started` older
//   with `with_older`, the newest result of each cell in the matrices before it earlier  in brief,
//   the newest result of each cell in the whole ones of those, with its `run` and `batch`
// The last two leave out what was skipped or an error. Throws Error.
Json overview_of(Store& store, bool with_older);

}  // namespace torchrepro
