#include "envs/conda.hpp"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>

#include "envs/rank_variables.hpp"
#include "host/find_program.hpp"
#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr std::array kPreferredPythons = {"3.12", "3.13", "3.11"};

bool has_build(const std::vector<CondaBuild>& builds, const Version& version,
               const std::string& python) {
  return std::ranges::any_of(builds, [&](const CondaBuild& build) {
    return build.version == version && build.python == python;
  });
}

}  // namespace

std::vector<CondaBuild> parse_conda_search(const std::string& json, const std::string& package) {
  static const Pattern cpu_build(R"(^cpu.*_py(\d)(\d+))");
  static const Pattern needs_torch(R"(^pytorch (>=[\d.]+,<[\d.]+)a0)");
  std::vector<CondaBuild> builds;
  try {
    const auto answer = nlohmann::json::parse(json);
    for (const auto& build :
         answer.contains("result") ? answer.at("result").at("pkgs") : answer.at(package)) {
      const auto version = Version::parse(build.at("version").get<std::string>());
      const auto python = cpu_build.groups_in(build.at("build").get<std::string>());
      if (!version || !python) continue;
      builds.push_back({.version = *version, .python = join(*python, ".")});
      for (const std::string& need : build.value("depends", Strings())) {
        if (const auto range = needs_torch.groups_in(need))
          builds.back().torch.emplace_back(range->front());
      }
    }
  } catch (const nlohmann::json::exception& problem) {
    throw Error(std::string("cannot read conda-forge's list of torch builds: ") + problem.what());
  }
  // An unreachable channel can look like an empty one.
  if (builds.empty() && package == "pytorch")
    throw Error("conda-forge listed no CPU build of torch");
  return builds;
}

std::optional<Version> companion_for(const Version& torch, const std::string& python,
                                     const std::vector<CondaBuild>& builds) {
  std::optional<Version> oldest;
  for (const CondaBuild& build : builds) {
    const auto has_torch = [&torch](const VersionRange& range) { return range.contains(torch); };
    if (build.python == python && !build.torch.empty() &&
        std::ranges::all_of(build.torch, has_torch) && (!oldest || build.version < *oldest))
      oldest = build.version;
  }
  return oldest;
}

std::string python_for(const Version& version, const std::vector<CondaBuild>& builds) {
  for (const char* python : kPreferredPythons) {
    if (has_build(builds, version, python)) return python;
  }
  return "";
}

Strings pythons_for_both(const Version& a, const Version& b,
                         const std::vector<CondaBuild>& builds) {
  Strings pythons(kPreferredPythons.begin(), kPreferredPythons.end());
  for (const CondaBuild& build : builds) add_once(pythons, build.python);
  std::erase_if(pythons, [&](const std::string& python) {
    return !has_build(builds, a, python) || !has_build(builds, b, python);
  });
  return pythons;
}

std::optional<Conda> Conda::find() {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (const std::optional<fs::path> tool = find_program(name)) return Conda(*tool);
  }
  return std::nullopt;
}

const std::vector<CondaBuild>& Conda::builds_of(const std::string& package) {
  if (!builds_.contains(package)) {
    const Command search{.arguments = {tool_, "search", "--json", "--override-channels", "-c",
                                       "conda-forge", package},
                         .variables = clean_variables()};
    const std::string name = package == "pytorch" ? "torch" : package;
    builds_[package] = parse_conda_search(
        output_of(search, "list conda-forge's " + name + " builds", 900), package);
  }
  return builds_.at(package);
}

bool Conda::offers(const Version& version, std::string python, const Strings& companions) {
  if (python.empty()) python = python_for(version, cpu_builds());
  return has_build(cpu_builds(), version, python) &&
         std::ranges::all_of(companions, [&](const std::string& name) {
           return companion_for(version, python, builds_of(name)).has_value();
         });
}

void Conda::install_torch(const Version& version, std::string python, const Strings& companions,
                          const fs::path& prefix) {
  Strings packages = {"pytorch=" + version.text() + "=cpu*", "numpy"};
  if (python.empty()) python = python_for(version, cpu_builds());
  if (!python.empty()) packages.push_back("python=" + python);
  for (const std::string& name : companions) {
    const std::optional<Version> own = companion_for(version, python, builds_of(name));
    if (!own) throw Error(fmt::format("conda-forge has no {} for torch {}", name, version.text()));
    packages.push_back(fmt::format("{}={}=cpu*", name, own->text()));
  }
  create(prefix, packages);
}

void Conda::create(const fs::path& prefix, const Strings& packages) const {
  Command command{.arguments = {tool_, "create", "--yes", "--prefix", prefix, "--override-channels",
                                "-c", "conda-forge"},
                  .variables = clean_variables()};
  append(command.arguments, packages);
  output_of(command, "install " + join(packages, " "));
}

}  // namespace torchrepro
