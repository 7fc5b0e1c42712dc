// What a case tells someone who has its failure.
#pragma once

#include "catalog/case.hpp"

namespace torchrepro {

// The variants with these names are the failure and its fix. A case need have neither.
constexpr const char* kBroken = "broken";
constexpr const char* kFixed = "fixed";

struct Remedy {
  std::string summary;  // what the variant `fixed` does
  std::string text;     // the README's section "Fix", as Markdown
  fs::path readme;      // empty if there is none
};

Remedy remedy_of(const Case& owner);

// ">=2.12" for ">=2.12.dev0"; "every version" if it names none.
std::string versions_of(const Condition& condition);

}  // namespace torchrepro
