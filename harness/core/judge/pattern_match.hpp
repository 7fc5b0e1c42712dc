// Matches an observed fault against the failure patterns of a manifest.
#pragma once

#include "judge/root_cause.hpp"
#include "types/case.hpp"

namespace torchrepro {

// Reduces "void ns::Table::step<int>(long) const" to "ns::Table::step". Python names are unchanged.
std::string bare_name(const std::string& function);

// Whether `fault` is the failure that `pattern` documents.
bool matches(const FailurePattern& pattern, const Fault& fault);

}  // namespace torchrepro
