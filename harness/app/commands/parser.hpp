#pragma once

#include "util/text.hpp"

namespace torchrepro::cli {

// Parses the words that follow the program's name, and runs their command. Returns the exit status,
// or throws UsageError or Error.
int parse_and_run(const Strings& arguments);

}  // namespace torchrepro::cli
