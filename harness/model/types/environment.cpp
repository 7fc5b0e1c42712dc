#include "types/environment.hpp"

#include <array>

namespace torchrepro {

std::string name_of(Source source) {
  constexpr std::array kNames = {"conda", "pip", "nightly", "path"};
  return kNames.at(static_cast<size_t>(source));
}

std::vector<std::pair<std::string, std::string>> EnvironmentFacts::component_versions() const {
  std::vector<std::pair<std::string, std::string>> all = {
      {"Python", python}, {"numpy", numpy}, {"MKL", mkl}, {"CUDA", cuda}, {"NCCL", nccl}};
  for (const auto& [name, package_version] : packages) {
    if (name != "numpy") all.emplace_back(name, package_version);
  }
  return all;
}

}  // namespace torchrepro
