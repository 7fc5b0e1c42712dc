// Reads the advice that a case gives to someone who has its failure.
#pragma once

#include "types/case.hpp"

namespace torchrepro {

struct FixDescription {
  std::string summary;  // This says what the variant `fixed` does.
  std::string text;     // This is the README's section "Fix", as Markdown.
  fs::path readme;      // This is empty if the case has no README.
};

FixDescription fix_description_of(const Case& target);

}  // namespace torchrepro
