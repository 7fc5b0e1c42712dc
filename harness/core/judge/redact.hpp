// Removes the user's secrets from a result, once it has been judged.
#pragma once

#include "types/result.hpp"

namespace torchrepro {

// This covers the texts that came from the target or from an installer. Paths are left alone.
Result without_secrets(Result result);

// Call this before a failure is summarised, since a secret that is cut short is no longer found.
Failure without_secrets(Failure failure);

}  // namespace torchrepro
