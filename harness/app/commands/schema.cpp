#include "commands/commands.hpp"
#include "host/locations.hpp"

namespace torchrepro::cli {

int schema(const std::string& name) {
  deliver("-", read_file(schemas_folder() / (name + ".schema.json")));
  return 0;
}

}  // namespace torchrepro::cli
