#pragma once

#include "types/case.hpp"

namespace torchrepro {

// Returns the text of a case's source files, or of a plain target's file or command. The text is
// the same in every checkout, whatever its folder and its line endings.
Strings sources_of(const Case& target);

}  // namespace torchrepro
