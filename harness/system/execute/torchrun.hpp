// Reproduces torchrun's variables and its command line for a cell's ranks.
#pragma once

#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"

namespace torchrepro {

Variables torchrun_variables(int rank, int ranks, int port);

// Returns a shell line that starts `ranks` copies of `program` without the harness. `prefix` is an
// `env` command. If `is_script` is set, the interpreter runs the program's first word.
std::string torchrun_line(const std::string& prefix, const fs::path& interpreter,
                          const Strings& program, bool is_script, int ranks);

}  // namespace torchrepro
