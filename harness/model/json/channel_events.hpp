// Reads the JSON lines on a rank's channel.
#pragma once

#include <string_view>

#include "types/observation.hpp"

namespace torchrepro {

// Adds each complete line of `text` to `report`, and returns the number of bytes that it used.
// Throws Error for a line that is not an event, because a lost event could hide a failure.
size_t read_events(std::string_view text, RankReport& report);

}  // namespace torchrepro
