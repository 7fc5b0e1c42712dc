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
  std::string text;    // This is a requirement line, or only the "[extras]" of a local package.
  fs::path local;      // This is the path of a wheel, an archive or a project's folder.
  bool alone = false;  // The package is installed without its own dependencies.

  [[nodiscard]] std::string describe() const { return local.string() + text; }
  bool operator==(const Requirement&) const = default;
};

struct Dependencies {
  std::vector<Requirement> requirements;
  Strings constraints;
  Strings options;   // These are requirements files' options, such as --extra-index-url.
  Strings left_out;  // These require torch itself, or are pins that go with it.
  std::optional<VersionRange> python;

  // Returns the parts of a fingerprint. They are equal if two sets install the same packages.
  [[nodiscard]] Strings identity() const;
};

}  // namespace torchrepro
