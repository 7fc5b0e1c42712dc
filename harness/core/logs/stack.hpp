// Reads stacks as Python's faulthandler and glibc write them. The outermost frame comes first.
#pragma once

#include <string>
#include <vector>

#include "types/observation.hpp"

namespace torchrepro {

// Returns the main thread's stack, without the frames of torchrepro's launcher.
std::vector<Frame> python_stack_in(const std::string& text);

// Returns the stack of the thread that crashed, from the last fatal error in the log.
std::vector<Frame> crash_stack_in(const std::string& log);

// Keeps only the frames of exported functions, because glibc cannot name the others.
std::vector<Frame> native_stack_in(const std::string& text);

}  // namespace torchrepro
