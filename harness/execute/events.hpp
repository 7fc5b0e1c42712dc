// Reads what a rank wrote: the JSON lines on its channel, and its stack when it was stopped.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "judge/observation.hpp"

namespace torchrepro {

// Adds each complete line of `text` to `report`, and returns the number of bytes that it used.
// Throws Error for a line that is not an event: a lost one could hide a failure.
size_t read_events(std::string_view text, RankReport& report);

// The main thread's frames, as Python's faulthandler or glibc's backtrace wrote them, outermost
// first.
std::vector<Frame> read_stack(const std::string& text);

}  // namespace torchrepro
