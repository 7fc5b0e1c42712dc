#pragma once

#include <string>

namespace torchrepro {

enum class Health {
  kOk,
  kAbsent,   // and nothing that was asked for needs it
  kWarning,  // some runs will not work, or it could not be checked
  kError
};

struct Diagnosis {
  std::string subject;
  Health health = Health::kOk;
  std::string finding;
  std::string remedy;
};

}  // namespace torchrepro
