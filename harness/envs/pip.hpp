// The user's configured pip index, through uv where there is one, and pip otherwise.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "envs/environment.hpp"

namespace torchrepro {

// The versions in the output of `pip index versions`.
std::vector<Version> parse_pip_versions(const std::string& output);

// uv reads none of pip's settings. These variables tell it what `pip config list` printed.
Variables uv_variables_for(const std::string& pip_config);

class Pip {
 public:
  // Environments are venvs of `python`, which must have pip.
  Pip(fs::path python, std::optional<fs::path> uv);

  [[nodiscard]] std::vector<Version> torch_versions() const;

  // `requirement` is "torch==2.11.0" or the path of a wheel.
  void install(const std::string& requirement, const fs::path& venv) const;

  // Tells one configured index from another, whose builds may differ; "" for pip's default.
  [[nodiscard]] std::string index_tag() const;

 private:
  fs::path python_;
  std::optional<fs::path> uv_;
  Variables uv_variables_;
};

}  // namespace torchrepro
