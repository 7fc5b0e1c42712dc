// Targets without a manifest: a file, or a command.
#pragma once

#include "types/case.hpp"

namespace torchrepro {

// By its name alone.
bool is_plain_file(const fs::path& path);

// A Python script brings the dependencies of its PEP 723 block. Throws UsageError.
Case file_target(const fs::path& path);

// So does `python SCRIPT ARG...`.
Case command_target(const Strings& words);

}  // namespace torchrepro
