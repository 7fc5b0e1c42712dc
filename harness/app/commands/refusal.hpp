#pragma once

#include "util/text.hpp"

namespace torchrepro::cli {

// Stores a wrong call that was meant to make a matrix as an unfinished run, or a report would show
// the run before it as the last. It makes no store, unless a batch is named. Never throws.
void note_refusal(const Strings& words) noexcept;

}  // namespace torchrepro::cli
