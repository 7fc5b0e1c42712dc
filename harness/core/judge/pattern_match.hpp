#pragma once

#include "judge/root_cause.hpp"
#include "types/case.hpp"

namespace torchrepro {

// "void ns::Table::step<int>(long) const" becomes "ns::Table::step". Python's names stay.
std::string bare_name(const std::string& function);

// Whether `fault` is the failure that `signature` documents.
bool matches(const FailurePattern& signature, const Fault& fault);

}  // namespace torchrepro
