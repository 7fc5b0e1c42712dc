// Makes the targets that have no manifest: a file or a command.
#pragma once

#include "types/case.hpp"

namespace torchrepro {

// Decides by the file's extension alone.
bool is_plain_file(const fs::path& path);
bool is_notebook(const fs::path& path);

// A Python script gets the dependencies of its PEP 723 block. Throws UsageError.
Case file_target(const fs::path& path);

// A command of the form `python SCRIPT ARG...` also gets the script's PEP 723 dependencies.
Case command_target(const Strings& words);

}  // namespace torchrepro
