// Finds the known cases that document a failure, given its log or its result.
#pragma once

#include <vector>

#include "logs/log.hpp"
#include "types/case.hpp"
#include "types/result.hpp"

namespace torchrepro {

// A case that documents the failure. Its pointers refer to the cases that were searched.
struct KnownFailure {
  struct Entry {
    const Variant* variant = nullptr;
    const ExpectedFailure* failure = nullptr;
  };

  const Case* target = nullptr;
  std::vector<Entry> entries;  // These are all of the case's documented failures that match.
  size_t line = 0;             // The log shows the failure on this line.
  std::string seen;            // This is the error, as the log or the result gives it.

  // The function that the case names in `raised_in`, if the log lacks the traceback to confirm it.
  // It is empty for a confirmed match.
  std::string unconfirmed;
};

// Returns the confirmed matches and then the unconfirmed ones, each in the order of the log.
std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Log& log);

// Looks up a failed cell. Only failures that are documented for the cell's torch version count.
std::vector<KnownFailure> look_up(const std::vector<Case>& cases, const Result& failed);

}  // namespace torchrepro
