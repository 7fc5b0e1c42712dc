// Recognises an error whose message another torch version words differently.
#pragma once

#include "types/exception.hpp"

namespace torchrepro {

// Whether the two have the same type, come from the same line of the user's, and say much the same.
bool is_rewording(const Exception& a, const Exception& b);

}  // namespace torchrepro
