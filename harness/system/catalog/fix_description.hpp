// What a case tells someone who has its failure.
#pragma once

#include "types/case.hpp"

namespace torchrepro {

struct FixDescription {
  std::string summary;  // what the variant `fixed` does
  std::string text;     // the README's section "Fix", as Markdown
  fs::path readme;      // empty if there is none
};

FixDescription fix_description_of(const Case& target);

}  // namespace torchrepro
