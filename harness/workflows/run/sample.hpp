// Reads from a result's logs what a bisection's criterion needs.
#pragma once

#include "search/criterion.hpp"

namespace torchrepro {

// The paths of the result's logs are relative to `results`.
Sample sample_of(const Result& result, const fs::path& results);

}  // namespace torchrepro
