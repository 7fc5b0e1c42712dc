// A warm interpreter is a Python that has imported torch, and forks ranks on request.
// fixtures/python/torchrepro/_warm.py is its other half.
#pragma once

#include "process/child.hpp"
#include "types/cell.hpp"

namespace torchrepro {

// A module that the manifest names under `preload` cannot be imported.
class PreloadFailure : public Error {
 public:
  using Error::Error;
};

// Any thread may call these functions.
class WarmInterpreter {
 public:
  virtual ~WarmInterpreter() = default;

  // Forks a rank that behaves as if `command` had been started.
  [[nodiscard]] virtual std::unique_ptr<Child> fork(const Command& command,
                                                    const Streams& streams) const = 0;

  // Kills the interpreter, its ranks, and every process that those have left behind.
  virtual void kill() const = 0;

  // Returns how long it took to start. A new process would take as long.
  [[nodiscard]] virtual double seconds() const = 0;
};

// Cells with the same key can share an interpreter, because their imports would do the same.
std::string warm_interpreter_key(const Cell& cell, const Variables& passed_on);

// Returns once the interpreter is ready. A plain target can have one only if its command is a
// Python's, and only for trials or repeats, which TORCHREPRO_PRELOAD and TORCHREPRO_FOLLOW mark.
// Throws PreloadFailure, or Error for any other failure.
std::shared_ptr<const WarmInterpreter> start_warm_interpreter(const Cell& cell,
                                                              const Variables& passed_on);

}  // namespace torchrepro
