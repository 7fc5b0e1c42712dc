#include "envs/probe.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "envs/rank_variables.hpp"
#include "host/file_hash.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "host/machine.hpp"
#include "process/command.hpp"
#include "resolve/cuda_compatibility.hpp"
#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

using Answer = nlohmann::json;

Answer run_probe(const fs::path& interpreter, const std::string& source, Variables variables) {
  const TempFolder scratch;
  const fs::path answer_file = scratch.path() / "answer.json";
  // Run a copy, because Python puts a script's folder on the import path.
  const fs::path script = scratch.path() / "probe.py";
  write_file(script, source);
  variables.merge(clean_variables());
  const Captured captured =
      capture({.arguments = {interpreter, script, answer_file}, .variables = variables}, 600);
  if (!captured.status.ok()) {
    if (is_disk_full(scratch.path())) {
      throw Error("the disk that holds " + scratch.path().parent_path().string() + " is full");
    }
    throw ImportFailure("cannot import torch with " + interpreter.string() + ": it " +
                        captured.describe_failure());
  }
  Answer answer = Answer::parse(read_tail(answer_file, 1U << 20U), nullptr, false);
  if (!answer.is_object()) throw Error(interpreter.string() + " is not a Python interpreter");
  return answer;
}

// Returns "" if the interpreter is a wrapper script, which may start a different Python each time.
std::string stamp_for(const fs::path& interpreter, const Answer& answer) {
  std::string magic(4, '\0');
  std::ifstream(interpreter).read(magic.data(), static_cast<std::streamsize>(magic.size()));
  if (magic != "\177ELF" || !answer.contains("contents")) return "";
  Strings contents = answer.at("contents");
  contents.push_back(interpreter);
  return hash_file_metadata(contents);
}

Answer cached_probe(const fs::path& interpreter, const Variables& variables,
                    const fs::path& cache) {
  const std::string source = read_file(fixtures_folder() / "python/torchrepro/_probe.py");
  const fs::path file =
      cache / ("probe-" + fingerprint({interpreter, source, fingerprint_of_variables(variables)}));
  Answer answer = Answer::parse(cache.empty() ? "" : read_tail(file, 1U << 20U), nullptr, false);
  if (answer.contains("stamp") && answer.at("stamp") == stamp_for(interpreter, answer)) {
    touch(file);
    return answer;
  }
  answer = run_probe(interpreter, source, variables);
  const std::string stamp = stamp_for(interpreter, answer);
  if (stamp.empty()) return answer;
  answer["stamp"] = stamp;
  if (!cache.empty()) write_file(file, answer.dump());
  return answer;
}

Environment environment_of(const fs::path& interpreter, const Answer& answer) {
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
          .cxx11_abi = answer.at("cxx11_abi"),
          .has_cuda = !answer.at("cuda").get<std::string>().empty(),
          .cuda_architectures = answer.at("cuda_architectures"),
          .stamp = answer.value("stamp", "")};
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
  const std::optional<Version> cuda = cuda_in(version);
  return {.facts = {.version = version,
                    .git = group_in(folder / "build-hash", R"((\w+))"),
                    .cuda = cuda ? cuda->text() : ""},
          .prefix = folder,
          .torch_folder = folder,
          .cxx11_abi = abi != "0",
          .has_cuda = fs::exists(folder / "lib/libtorch_cuda.so"),
          .stamp = hash_file_metadata({folder})};
}

Environment identify(const fs::path& path, const Variables& variables, const fs::path& cache) {
  const auto probe_interpreter = [&](const fs::path& interpreter) {
    return environment_of(interpreter, cached_probe(interpreter, variables, cache));
  };
  if (!fs::is_directory(path)) return probe_interpreter(path);
  for (const char* name : {"bin/python", "bin/python3"}) {
    if (fs::exists(path / name)) return probe_interpreter(path / name);
  }
  if (fs::exists(path / "lib/libtorch_cpu.so")) return read_libtorch(path);
  throw Error(path.string() + " has neither a bin/python nor a lib/libtorch_cpu.so");
}

}  // namespace

Environment probe(const fs::path& path, const Variables& variables, const fs::path& cache) {
  Environment environment = identify(path, variables, cache);
  const std::optional<Version> version = Version::parse(environment.facts.version);
  if (!version) {
    throw Error("the torch at " + path.string() + " reports a version that is not valid: \"" +
                environment.facts.version + "\"");
  }
  environment.version = *version;
  environment.facts.path = path;
  return environment;
}

}  // namespace torchrepro
