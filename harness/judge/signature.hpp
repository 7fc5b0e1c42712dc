#pragma once

#include "catalog/case.hpp"
#include "judge/root_cause.hpp"

namespace torchrepro {

// Whether `fault` is the failure that `signature` documents.
bool matches(const Signature& signature, const Fault& fault);

}  // namespace torchrepro
