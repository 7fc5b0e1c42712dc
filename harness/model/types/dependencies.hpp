// The packages that a target needs beside torch, in pip's terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"
#include "version/version.hpp"

namespace torchrepro {

struct Requirement {
  std::string text;    // a line of a requirements file; for a local one, only its "[extras]"
  fs::path local;      // a wheel or an archive, or a project's folder
  bool alone = false;  // without what it requires in turn

  [[nodiscard]] std::string describe() const { return local.string() + text; }
  bool operator==(const Requirement&) const = default;
};

struct Dependencies {
  std::vector<Requirement> requirements;
  Strings constraints;
  Strings options;   // such as --extra-index-url, from requirements files
  Strings left_out;  // requirements of torch itself, and pins that go with them
  std::optional<VersionRange> python;

  // The same for two that install alike.
  [[nodiscard]] Strings identity() const;
};

}  // namespace torchrepro
