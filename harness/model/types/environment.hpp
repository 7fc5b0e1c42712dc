#pragma once

#include <string>

#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"
#include "version/version.hpp"

namespace torchrepro {

enum class Source { kConda, kPip, kNightly, kPath };

std::string name_of(Source source);

// What a result records about its environment. What is absent or unknown is "".
struct EnvironmentFacts {
  std::string id;
  std::string source;
  std::string version;  // as torch reports it, with any +local suffix
  std::string git;
  std::string python;
  std::string numpy;
  std::string cuda;
  std::string nccl;
  std::string mkl;
  std::string path;
  Variables packages;  // those that a target brought along, and their versions

  // Python, numpy, MKL, CUDA, NCCL and the packages, each with its version or "".
  [[nodiscard]] std::vector<std::pair<std::string, std::string>> companions() const;
};

// An installed torch that has been asked what it is.
struct Environment {
  EnvironmentFacts facts;
  Version version;
  fs::path interpreter;  // empty for a bare LibTorch
  fs::path prefix;
  fs::path torch_folder;  // holds lib/, and on most builds include/
  Strings site_folders;
  bool cxx11_abi = true;
  bool has_cuda = false;
  Strings cuda_architectures;  // such as "sm_90"; none if they are not known
  bool managed = false;        // installed by the harness
  std::string stamp;           // changes with any of its files; "" if that cannot be told
  fs::path builds;             // for what is compiled against it
};

// An environment, or why there is none.
struct PreparedEnvironment {
  std::string label;
  std::optional<Environment> environment;
  std::string error;
  std::string skip_reason;
  bool does_not_import = false;  // the error is that of a broken build of the user's
  bool suits_no_gpu = false;     // it is skipped because no build does
};

}  // namespace torchrepro
