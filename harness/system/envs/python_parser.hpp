// Parses Python source with a Python interpreter's own `ast` module.
#pragma once

#include <memory>
#include <string>

#include "explain/python_source.hpp"
#include "host/files.hpp"
#include "process/helper_script.hpp"

namespace torchrepro {

// One process parses every file, and starts when the first is asked for. It imports only the
// standard library.
class PythonParser {
 public:
  explicit PythonParser(fs::path interpreter) : interpreter_(std::move(interpreter)) {}

  // `content` is a file's bytes. Throws Error if the interpreter fails; a syntax error is part of
  // the result.
  PythonSource parse(const std::string& content);

  [[nodiscard]] const fs::path& interpreter() const { return interpreter_; }

 private:
  fs::path interpreter_;
  std::unique_ptr<HelperScript> process_;
};

// Returns TORCHREPRO_PYTHON, or else python3 on PATH. Throws Error if there is no such program.
fs::path python_for_parsing();

}  // namespace torchrepro
