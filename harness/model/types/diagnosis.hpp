// The result of one of `doctor`'s checks.
#pragma once

#include <string>

namespace torchrepro {

enum class Health {
  kOk,
  kAbsent,   // Something is missing, but nothing that was asked for needs it.
  kWarning,  // Some runs will not work, or the check could not be made.
  kError
};

struct Diagnosis {
  std::string subject;
  Health health = Health::kOk;
  std::string finding;
  std::string remedy;
};

}  // namespace torchrepro
