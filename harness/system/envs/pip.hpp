// The user's configured pip index, through uv where there is one, and pip otherwise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"
#include "version/version.hpp"

namespace torchrepro {

// The versions in the output of `pip index versions`.
std::vector<Version> parse_pip_versions(const std::string& output);

// The builds of each version in that output, such as "cu126" and "cpu".
std::map<Version, Strings> parse_pip_builds(const std::string& output);

// The CUDA version of the wheel that `pip install --report` describes; none for a CPU build.
std::optional<Version> cuda_in_pip_report(const std::string& report);

// uv reads none of pip's settings. These variables tell it what `pip config list` printed.
Variables uv_variables_for(const std::string& pip_config);

// Of an index in a folder. pip would split an address at a space.
std::string file_url(const fs::path& folder);

// An index's address without any user name, password or token.
std::string without_credentials(const std::string& address);

class Pip {
 public:
  // Environments are venvs of `python`, which must have pip.
  Pip(fs::path python, std::optional<fs::path> uv);

  [[nodiscard]] const fs::path& python() const { return python_; }

  // `index` is the address of a PEP 503 index, or "" for the configured one.
  [[nodiscard]] std::vector<Version> torch_versions(const std::string& index = "") const;
  [[nodiscard]] std::map<Version, Strings> torch_builds(const std::string& index) const;

  // Of the configured index's wheel, without its dependencies being downloaded.
  [[nodiscard]] std::optional<Version> cuda_of(const Version& torch) const;

  // `requirement` is "torch==2.11.0" or the path of a wheel. What an `index` lacks of its
  // dependencies comes from the configured one.
  void install(const std::string& requirement, const fs::path& venv,
               const std::string& index = "") const;

  // Tells one configured index from another, whose builds may differ; "" for pip's default.
  [[nodiscard]] std::string index_tag() const;

 private:
  [[nodiscard]] std::string list_torch(const std::string& index) const;

  enum class Others { kLeftOut, kBehindIt };
  void fill(const fs::path& venv, const std::string& requirement, const std::string& index,
            Others others) const;

  fs::path python_;
  std::optional<fs::path> uv_;
  Variables uv_variables_;
};

}  // namespace torchrepro
