#include "envs/probe.hpp"

#include <nlohmann/json.hpp>

#include "util/error.hpp"
#include "util/locations.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

Environment ask(const fs::path& interpreter, Variables variables) {
  const TempFolder scratch;
  const fs::path answer_file = scratch.path() / "answer.json";
  // A copy, because Python would put the script's own folder on the import path.
  const fs::path script = scratch.path() / "probe.py";
  write_file(script, read_file(fixtures_folder() / "python/torchrepro/_probe.py"));
  variables.merge(clean_variables());
  const Captured asked =
      capture({.arguments = {interpreter, script, answer_file}, .variables = variables}, 600);
  if (!asked.status.ok()) {
    throw ImportFailure("cannot import torch with " + interpreter.string() + ": it " +
                        asked.complaint());
  }
  const auto answer = nlohmann::json::parse(read_tail(answer_file, 1U << 20U), nullptr, false);
  if (!answer.is_object()) throw Error(interpreter.string() + " is not a Python interpreter");
  return {.facts = {.version = answer.at("version"),
                    .git = answer.at("git"),
                    .python = answer.at("python"),
                    .numpy = answer.at("numpy"),
                    .cuda = answer.at("cuda"),
                    .nccl = answer.at("nccl"),
                    .mkl = answer.at("mkl")},
          .interpreter = interpreter,
          .prefix = answer.at("prefix").get<std::string>(),
          .torch_folder = answer.at("torch_dir").get<std::string>(),
          .site_folders = answer.at("site_dirs"),
          .cxx11_abi = answer.at("cxx11_abi")};
}

std::string group_in(const fs::path& file, const std::string& pattern) {
  return Pattern(pattern).groups_in(read_tail(file, 1U << 20U)).value_or(Strings(1)).front();
}

Environment read_libtorch(const fs::path& folder) {
  std::string version = group_in(folder / "build-version", R"((\S+))");
  for (const char* header :
       {"torch/headeronly/version.h", "torch/csrc/api/include/torch/version.h"}) {
    if (!version.empty()) break;
    version = group_in(folder / "include" / header, R"re(#define TORCH_VERSION[\s\\]+"(.*)")re");
  }
  const std::string abi =
      group_in(folder / "share/cmake/Torch/TorchConfig.cmake", R"(_GLIBCXX_USE_CXX11_ABI=(\d))");
  return {.facts = {.version = version, .git = group_in(folder / "build-hash", R"((\w+))")},
          .prefix = folder,
          .torch_folder = folder,
          .cxx11_abi = abi != "0"};
}

Environment identify(const fs::path& path, const Variables& variables) {
  if (!fs::is_directory(path)) return ask(path, variables);
  for (const char* name : {"bin/python", "bin/python3"}) {
    if (fs::exists(path / name)) return ask(path / name, variables);
  }
  if (fs::exists(path / "lib/libtorch_cpu.so")) return read_libtorch(path);
  throw Error(path.string() + " has neither a bin/python nor a lib/libtorch_cpu.so");
}

}  // namespace

Environment probe(const fs::path& path, const Variables& variables) {
  Environment environment = identify(path, variables);
  const std::optional<Version> version = Version::parse(environment.facts.version);
  if (!version) {
    throw Error("the torch at " + path.string() + " gives no version that can be read: \"" +
                environment.facts.version + "\"");
  }
  environment.version = *version;
  environment.facts.path = path;
  return environment;
}

}  // namespace torchrepro
