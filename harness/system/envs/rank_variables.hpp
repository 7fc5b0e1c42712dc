// The environment variables that a process gets from the harness's caller.
#pragma once

#include <string>

#include "types/environment.hpp"

namespace torchrepro {

bool is_conda(const Environment& environment);

// The caller's PATH behind the interpreter's folder, and the prefix's if that is another.
std::string search_path(const Environment& environment, const std::string& callers);

// The caller's variables that could change what torch or Python does.
bool is_withheld(const std::string& variable_name);

// This process's variables without those.
Variables clean_variables();

// Whether a variable only describes the terminal or login session that the command was typed in.
// The names of stored bisection journals depend on this list: after a change, they do not resume.
bool is_terminal_variable(const std::string& name);

// Hashes the variables that a rank would get, except those that say where it was started from.
std::string fingerprint_of_variables(const Variables& passed_on);

}  // namespace torchrepro
