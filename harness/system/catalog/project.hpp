// Reads torchrepro.toml, which names a project's own cases and its defaults. Every mistake in the
// file is a UsageError.
#pragma once

#include <optional>
#include <vector>

#include "impact/gate.hpp"
#include "util/path.hpp"
#include "util/text.hpp"

namespace torchrepro {

// A field is empty if the file leaves it out. Paths are absolute.
struct Project {
  fs::path file;
  std::vector<fs::path> cases;
  Strings torch;
  std::vector<int> ranks;
  std::vector<int> gpus;
  Gate gate;
  bool is_ignored = false;  // The user has given --no-project.

  // Returns `cases` as targets. Throws if one of the folders does not exist.
  [[nodiscard]] Strings targets() const;

  [[nodiscard]] std::optional<fs::path> case_named(const std::string& name) const;
};

Project read_project(const fs::path& file);

// Returns the project that the current folder belongs to, or an empty project.
Project find_project();

}  // namespace torchrepro
