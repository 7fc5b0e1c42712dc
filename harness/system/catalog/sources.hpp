#pragma once

#include "types/case.hpp"

namespace torchrepro {

// The text of a case's own source files, or of a plain target's file or words. It is the same in
// any checkout, whatever its folder and its line ends.
Strings sources_of(const Case& target);

}  // namespace torchrepro
