// An installed torch, with its Python and libraries.
#pragma once

#include <string>

#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"
#include "version/version.hpp"

namespace torchrepro {

enum class Source { kConda, kPip, kNightly, kPath };

std::string name_of(Source source);
std::optional<Source> source_named(std::string_view name);

// What a result records about its environment. An absent or unknown fact is "".
struct EnvironmentFacts {
  std::string id;
  std::string source;
  std::string version;  // This is as torch reports it, with any +local suffix.
  std::string git;
  std::string python;
  std::string numpy;
  std::string cuda;
  std::string nccl;
  std::string mkl;
  std::string path;
  Variables packages;  // This has the version of each package that was added for a target.

  // Returns Python, numpy, MKL, CUDA, NCCL and the packages, each with its version or "".
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> component_versions() const;
};

// Returns a version such as "3.12".
std::string minor_python_of(const EnvironmentFacts& facts);

// An installed torch that has been inspected.
struct Environment {
  EnvironmentFacts facts;
  Version version;
  fs::path interpreter;  // This is empty for a bare LibTorch.
  fs::path prefix;
  fs::path torch_folder;  // This holds lib/, and in most builds include/.
  Strings site_folders;
  bool cxx11_abi = true;
  bool has_cuda = false;
  Strings cuda_architectures;  // These are names such as "sm_90", if they are known.
  bool managed = false;        // The harness installed this environment.
  bool has_overlay = false;    // A target's dependencies have been added.
  bool has_project = false;    // Those are the dependencies of the user's project.
  std::string stamp;           // This changes with any of its files. It is "" if unknown.
  fs::path builds;             // This folder holds what is compiled against this torch.
};

// An environment that is ready to use, or the reason why there is none.
struct PreparedEnvironment {
  std::string label;
  std::optional<Environment> environment;
  std::string error;
  std::string skip_reason;
  bool does_not_import = false;  // The error is that the user's own build is broken.
  bool suits_no_gpu = false;     // It is skipped because no build of this torch suits the GPUs.
};

}  // namespace torchrepro
