// The part of an error's message that stays the same from one run or version to the next.
#pragma once

#include <string>

namespace torchrepro {

// Its first line with words in it; the next too if that only leads up to it; and a compiler's first
// error if it quotes one. Without rank prefixes.
std::string opening_of(const std::string& message);

// The opening, with a mark in place of each path and each run of numbers or addresses.
std::string normalize_message(const std::string& message);

// A regular expression that finds an opening that has this gist.
std::string pattern_for(const std::string& normalized);

}  // namespace torchrepro
