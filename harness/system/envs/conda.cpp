#include "envs/conda.hpp"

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

std::vector<CondaBuild> parse_conda_search(const std::string& json) {
  static const Pattern cpu_build(R"(^cpu.*_py(\d)(\d+))");
  std::vector<CondaBuild> builds;
  try {
    const auto answer = nlohmann::json::parse(json);
    for (const auto& package :
         answer.contains("result") ? answer.at("result").at("pkgs") : answer.at("pytorch")) {
      const auto version = Version::parse(package.at("version").get<std::string>());
      const auto python = cpu_build.groups_in(package.at("build").get<std::string>());
      if (version && python) builds.push_back({.version = *version, .python = join(*python, ".")});
    }
  } catch (const nlohmann::json::exception& problem) {
    throw Error(std::string("cannot read conda-forge's list of torch builds: ") + problem.what());
  }
  // An unreachable channel can look like an empty one.
  if (builds.empty()) throw Error("conda-forge listed no CPU build of torch");
  return builds;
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

const std::vector<CondaBuild>& Conda::cpu_builds() {
  if (!builds_) {
    const Command search{.arguments = {tool_, "search", "--json", "--override-channels", "-c",
                                       "conda-forge", "pytorch"},
                         .variables = clean_variables()};
    builds_ = parse_conda_search(output_of(search, "list conda-forge's torch builds", 900));
  }
  return *builds_;
}

void Conda::install_torch(const Version& version, std::string python, const fs::path& prefix) {
  Strings packages = {"pytorch=" + version.text() + "=cpu*", "numpy"};
  if (python.empty()) python = python_for(version, cpu_builds());
  if (!python.empty()) packages.push_back("python=" + python);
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
