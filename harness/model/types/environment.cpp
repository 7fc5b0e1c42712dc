#include "types/environment.hpp"

#include <array>

namespace torchrepro {

constexpr std::array kSourceNames = {"conda", "pip", "nightly", "path"};

std::string name_of(Source source) { return kSourceNames.at(static_cast<size_t>(source)); }

std::optional<Source> source_named(std::string_view name) {
  for (size_t i = 0; i < kSourceNames.size(); ++i) {
    if (name == kSourceNames[i]) return static_cast<Source>(i);
  }
  return std::nullopt;
}

std::vector<std::pair<std::string, std::string>> EnvironmentFacts::component_versions() const {
  std::vector<std::pair<std::string, std::string>> all = {
      {"Python", python}, {"numpy", numpy}, {"MKL", mkl}, {"CUDA", cuda}, {"NCCL", nccl}};
  for (const auto& [name, package_version] : packages) {
    if (name != "numpy") all.emplace_back(name, package_version);
  }
  return all;
}

std::string minor_python_of(const EnvironmentFacts& facts) {
  return Version::parse(facts.python).value_or(Version{}).truncated(2).text();
}

}  // namespace torchrepro
