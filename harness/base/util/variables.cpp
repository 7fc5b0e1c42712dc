#include "util/variables.hpp"

#include <unistd.h>

#include <cstdlib>

namespace torchrepro {

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string text = *entry;
    const size_t equals = text.find('=');
    if (equals != std::string::npos) variables[text.substr(0, equals)] = text.substr(equals + 1);
  }
  return variables;
}

void set_all(Variables& variables, const Variables& overrides) {
  for (const auto& [name, value] : overrides) variables[name] = value;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace torchrepro
