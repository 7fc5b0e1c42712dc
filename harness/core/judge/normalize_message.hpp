// Extracts the part of an error message that stays the same between runs and versions.
#pragma once

#include <string>

namespace torchrepro {

// Returns the message's first line that has content, without rank prefixes. It adds the next line
// if the first ends with a colon, and a compiler's first error if the message quotes one.
std::string opening_of(const std::string& message);

// Returns the opening, with a placeholder for each path and for each run of numbers or addresses.
std::string normalize_message(const std::string& message);

// Returns a regular expression that finds any opening that normalises to `normalized`.
std::string pattern_for(const std::string& normalized);

}  // namespace torchrepro
