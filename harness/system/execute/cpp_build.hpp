#pragma once

#include <optional>
#include <string>

#include "types/cell.hpp"
#include "util/status.hpp"

namespace torchrepro {

struct CppBuild {
  fs::path executable;
  std::optional<std::string> failure;  // the diagnostics, if the case itself did not build
  std::string command;                 // then, a shell line that repeats the step that failed
  Strings headers;  // that the case includes, but for the system's and LibTorch's
};

// Of the case's own file. Without it, every function is on the stack for `raised_in` and
// `waits_in`.
enum class Optimised { kNo, kYes };

// Builds the cell's case and the fixtures that it includes against its LibTorch. Each file
// is compiled once for as long as it preprocesses to the same text. Throws Error when the fault
// is the compiler's or a fixture's.
CppBuild build_cpp(const Cell& cell, Status& status, Optimised optimised);

}  // namespace torchrepro
