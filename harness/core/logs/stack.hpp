// Reads stacks as Python's faulthandler and glibc write them. The outermost frame comes first.
#pragma once

#include <string>
#include <vector>

#include "types/observation.hpp"

namespace torchrepro {

// Of the main thread, without the frames of the launcher.
std::vector<Frame> python_stack_in(const std::string& text);

// Of the thread that crashed, from the last fatal error in a log.
std::vector<Frame> crash_stack_in(const std::string& log);

// Only the functions that their library exports have names, and only they are kept.
std::vector<Frame> native_stack_in(const std::string& text);

}  // namespace torchrepro
