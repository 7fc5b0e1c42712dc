#pragma once

#include <optional>
#include <string>

#include "types/cell.hpp"
#include "util/status.hpp"

namespace torchrepro {

struct CppBuild {
  fs::path executable;
  // These are the diagnostics if the case itself did not build.
  std::optional<std::string> failure;
  std::string command;  // After a failure, this shell line repeats the step that failed.
  Strings headers;  // The case includes these headers. System and LibTorch headers are left out.
};

// This applies to the case's own file. Without optimisation, every function stays on the stack for
// `raised_in` and `waits_in`.
enum class Optimised { kNo, kYes };

// Builds the cell's case, and the fixtures that it includes, against the cell's LibTorch. A file is
// compiled again only if its preprocessed text changes. Throws Error if the compiler or a fixture
// is at fault.
CppBuild build_cpp(const Cell& cell, Status& status, Optimised optimised);

}  // namespace torchrepro
