#include "util/locations.hpp"

#include "config.hpp"
#include "util/error.hpp"
#include "util/process.hpp"

namespace torchrepro {

fs::path catalog_folder() { return fs::path(config::kRoot) / "cases"; }

fs::path fixtures_folder() { return fs::path(config::kRoot) / "fixtures"; }

fs::path beside_the_harness(const char* name) {
  static const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return folder / name;
}

fs::path cache_folder() {
  if (const fs::path own = variable("TORCHREPRO_CACHE"); !own.empty()) return absolute_path(own);
  if (const fs::path xdg = variable("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "torchrepro";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".cache/torchrepro";
  throw Error("there is no folder for the cache: set TORCHREPRO_CACHE or HOME");
}

fs::path results_folder() {
  const std::string own = variable("TORCHREPRO_RESULTS");
  return absolute_path(own.empty() ? ".torchrepro" : own);
}

std::string cpp_compiler() {
  const std::string own = variable("TORCHREPRO_CXX");
  return own.empty() ? config::kCompiler : find_program(own).value_or(own).string();
}

}  // namespace torchrepro
