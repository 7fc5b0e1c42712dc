#include "gpu/ctest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// CTest allows only lowercase letters, digits and underscores.
std::string resource_id(std::string name) {
  for (char& letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    letter = std::isalnum(byte) != 0 ? static_cast<char>(std::tolower(byte)) : '_';
  }
  return name;
}

const Gpu& gpu_named(const std::string& id, const GpuSet& visible) {
  static const Pattern number(R"(^\d+$)");
  const bool are_numbered = std::any_of(visible.devices.begin(), visible.devices.end(),
                                        [](const Gpu& gpu) { return number.found_in(gpu.id); });
  for (int index = 0; const Gpu& gpu : visible.devices) {
    const bool matches_index = id == std::to_string(index++) && !are_numbered;
    if (id == resource_id(gpu.id) || id == resource_id(gpu.uuid) || matches_index) return gpu;
  }
  throw Error(fmt::format(
      "CTest's resource file names the GPU \"{}\", which is not among those that may be used: {}. "
      "Run `torchrepro resources` to write a file for this machine",
      id,
      visible.devices.empty() ? "none, as " + visible.limit : join(ids_of(visible.devices), ", ")));
}

}  // namespace

Json ctest_resources(const GpuSet& gpus) {
  Json listed = Json::array();
  for (const Gpu& gpu : gpus.devices) listed.push_back({{"id", resource_id(gpu.id)}, {"slots", 1}});
  return {{"version", {{"major", 1}, {"minor", 0}}}, {"local", Json::array({{{"gpus", listed}}})}};
}

GpuSet allotted_by_ctest(GpuSet visible, const Variables& variables) {
  static const Pattern allotment(R"(id:(\w+),slots:)");
  std::vector<Gpu> allotted;
  for (int group = 0; variables.contains(fmt::format("CTEST_RESOURCE_GROUP_{}", group)); ++group) {
    const auto entry = variables.find(fmt::format("CTEST_RESOURCE_GROUP_{}_GPUS", group));
    if (entry == variables.end()) continue;
    for (const std::string& id : allotment.all_in(entry->second)) {
      const Gpu& gpu = gpu_named(id, visible);
      if (contains(ids_of(allotted), gpu.id)) {
        throw Error(fmt::format(
            "CTest gave this test the GPU {} twice; give each GPU one slot in the resource file",
            gpu.id));
      }
      allotted.push_back(gpu);
    }
  }
  if (allotted.empty()) return visible;
  visible.devices = allotted;
  visible.limit = "as CTest allotted them";
  return visible;
}

}  // namespace torchrepro
