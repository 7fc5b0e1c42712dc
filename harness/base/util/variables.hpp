// Environment variables.
#pragma once

#include <map>
#include <string>

namespace torchrepro {

using Variables = std::map<std::string, std::string>;

Variables own_variables();

void set_all(Variables& variables, const Variables& overrides);

// Returns one of this process's variables, or "" if it is not set.
std::string variable(const char* name);

}  // namespace torchrepro
