// Finds what the good version's text of a definition needs, and the bad version no longer has.
#pragma once

#include "proof/change_index.hpp"

namespace torchrepro {

// Each level includes those before it.
enum class Supports : std::uint8_t {
  kEarly,      // These are needed to define it, such as decorators and default values.
  kGlobals,    // These are all the global names and imports that it mentions.
  kAttributes  // These are definitions that have the name of an attribute that it mentions.
};

// Returns the changes, followed by their supports and by the supports of those.
Changes with_supports(const Changes& changes, Supports level, ChangeIndex& index);

}  // namespace torchrepro
