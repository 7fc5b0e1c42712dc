// Which of the known cases a failure is.
#pragma once

#include <vector>

#include "logs/log.hpp"
#include "types/case.hpp"
#include "types/result.hpp"

namespace torchrepro {

// Points into the cases that were searched.
struct KnownFailure {
  struct Entry {
    const Variant* variant = nullptr;
    const ExpectedFailure* failure = nullptr;
  };

  const Case* target = nullptr;
  std::vector<Entry> entries;  // all that have the signature
  size_t line = 0;             // of the log
  std::string seen;

  // A function that the signature names and that the log has no traceback to show; else "".
  std::string unconfirmed;
};

// In the order of the log, and those that are unconfirmed last.
std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Log& log);

// For a cell that failed. Only what is documented for the cell's own torch counts.
std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Result& failed);

}  // namespace torchrepro
