// The environment variables that a process gets from the harness's caller.
#pragma once

#include <string>

#include "types/environment.hpp"

namespace torchrepro {

bool is_conda(const Environment& environment);

// Returns a PATH of the interpreter's folder, the prefix's bin/, and then the caller's PATH.
std::string search_path(const Environment& environment, const std::string& callers);

// Whether a variable is kept from child processes because it changes what torch or Python does.
bool is_withheld(const std::string& variable_name);

// Returns this process's variables without the withheld ones.
Variables clean_variables();

// Whether a variable only describes the terminal or login session that the command was typed in.
// The names of stored bisection journals depend on this list: after a change, they do not resume.
bool is_terminal_variable(const std::string& name);

// Hashes the variables that a rank would get, except those that say where it was started from.
std::string fingerprint_of_variables(const Variables& passed_on);

}  // namespace torchrepro
