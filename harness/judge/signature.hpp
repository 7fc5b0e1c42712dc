#pragma once

#include "catalog/case.hpp"
#include "judge/root_cause.hpp"

namespace torchrepro {

// "void ns::Table::step<int>(long) const" becomes "ns::Table::step". Python's names stay.
std::string bare_name(const std::string& function);

// Whether `fault` is the failure that `signature` documents.
bool matches(const Signature& signature, const Fault& fault);

}  // namespace torchrepro
