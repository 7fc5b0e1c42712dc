// An interpreter that has imported torch, and forks ranks. fixtures/python/torchrepro/_warm.py is
// its other half.
#pragma once

#include <memory>

#include "host/files.hpp"
#include "process/child.hpp"
#include "types/cell.hpp"

namespace torchrepro {

// A module that the manifest names cannot be imported.
class PreloadFailure : public Error {
 public:
  using Error::Error;
};

class WarmInterpreter {
 public:
  // Cells with the same key can share one: their imports would do the same.
  static std::string key_for(const Cell& cell, const Variables& passed_on);

  // Returns when it is ready. Throws PreloadFailure, or Error if there can be none.
  WarmInterpreter(const Cell& cell, const Variables& passed_on);

  // As if `command`, which is a rank's of such a cell, had been started. From any thread.
  [[nodiscard]] std::unique_ptr<Child> fork(const Command& command, const fs::path& log) const;

  // With every rank that it forked, and all that those have left behind. From any thread.
  void kill() const;

  // How long it took to start, as a new process would too.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  std::string await_answer(double timeout);

  TempFolder scratch_;
  Variables variables_;
  Descriptor socket_{-1};
  std::unique_ptr<Child> process_;
  double seconds_ = 0;
};

}  // namespace torchrepro
