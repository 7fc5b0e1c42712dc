// Targets without a manifest: a file, or a command.
#pragma once

#include "catalog/case.hpp"

namespace torchrepro {

// By its name alone.
bool is_plain_file(const fs::path& path);

// A Python script brings the dependencies of its PEP 723 block. Throws UsageError.
Case plain_file(const fs::path& path);

// So does `python SCRIPT ARG...`.
Case plain_command(const Strings& words);

}  // namespace torchrepro
