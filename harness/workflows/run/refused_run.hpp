// Keeps a report from showing an older run as the last one after a refused call.
#pragma once

#include "util/text.hpp"

namespace torchrepro {

// Stores an unfinished run if the refused call would have made a matrix. It creates no store unless
// a batch is named. Throws Error.
void note_refused_call(const Strings& arguments);

}  // namespace torchrepro
