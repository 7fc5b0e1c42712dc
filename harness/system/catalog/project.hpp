// torchrepro.toml: a project's own cases, and its defaults. Every complaint is a UsageError.
#pragma once

#include <optional>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"

namespace torchrepro {

// Whatever the file leaves out is empty. Paths are absolute.
struct Project {
  fs::path file;
  std::vector<fs::path> cases;
  Strings torch;
  std::vector<int> ranks;
  std::vector<int> gpus;

  // `cases`, which must all exist.
  [[nodiscard]] Strings targets() const;

  [[nodiscard]] std::optional<fs::path> case_named(const std::string& name) const;
};

Project read_project(const fs::path& file);

// The current folder's, or an empty one.
Project find_project();

}  // namespace torchrepro
