// Identifies an installed torch: its version, its build and its Python.
#pragma once

#include "types/environment.hpp"
#include "util/error.hpp"

namespace torchrepro {

// The interpreter ran, and importing torch failed.
class ImportFailure : public Error {
 public:
  using Error::Error;
};

// Finds out which torch is at `path`: an interpreter, a venv, a conda prefix or an unpacked
// LibTorch. An interpreter runs with clean_variables() and `variables`. Its answer is kept in
// the folder `cache`, if one is given, until a file of the environment changes.
// Throws Error.
Environment probe(const fs::path& path, const Variables& variables, const fs::path& cache = {});

}  // namespace torchrepro
