// Records a command line that was refused, so that reports do not show an older run as the latest.
#pragma once

#include "util/text.hpp"

namespace torchrepro {

// Stores an unfinished run if the command would have made a matrix. It creates no store unless
// TORCHREPRO_BATCH is set. Throws Error.
void record_refused_command(const Strings& arguments);

}  // namespace torchrepro
