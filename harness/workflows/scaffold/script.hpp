// Turns a plain Python or C++ file into a case's program, and finds the files that it needs.
#pragma once

#include <set>
#include <string>

#include "envs/python_parser.hpp"
#include "util/path.hpp"

namespace torchrepro {

// Returns the script with lines that set VARIANT from the first argument before its own code runs.
// Throws UsageError if the script has a syntax error.
std::string with_variant(const fs::path& script, PythonParser& parser);

// Returns the modules in the script's folder that it imports, directly or not, as relative paths.
// A module with a syntax error is among them, and gets a line in `notes`.
std::set<fs::path> local_modules_of(const fs::path& script, PythonParser& parser, Strings& notes);

// Returns the headers in the program's folder that it includes, directly or not, as relative paths.
std::set<fs::path> local_headers_of(const fs::path& program);

}  // namespace torchrepro
