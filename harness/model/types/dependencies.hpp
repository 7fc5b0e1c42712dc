// The packages that a target needs beside torch, in pip's terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/path.hpp"
#include "util/text.hpp"
#include "util/variables.hpp"
#include "version/version.hpp"

namespace torchrepro {

struct Requirement {
  std::string text;    // This is a requirement line, or only the "[extras]" of a local package.
  fs::path local;      // This is the path of a wheel, an archive or a project's folder.
  bool alone = false;  // The package is installed without its own dependencies.

  [[nodiscard]] std::string describe() const { return local.string() + text; }
  bool operator==(const Requirement&) const = default;
};

// A user's Python project, whose own dependencies a target runs with.
struct PythonProject {
  fs::path folder;
  Strings extras;             // These extras or groups are installed besides the usual ones.
  bool with_tests = false;    // The dependencies of its tests are installed too.
  bool needs_pytest = false;  // pytest is installed even if the project does not ask for it.
  bool was_named = false;     // The user has asked for it, and it was not merely found.
};

struct Dependencies {
  std::vector<Requirement> requirements;
  Strings constraints;
  Strings options;   // These are requirements files' options, such as --extra-index-url.
  Strings left_out;  // These require torch itself, or are pins that go with it.
  std::optional<VersionRange> python;
  std::optional<PythonProject> project;
  Variables pins;  // These packages get exactly these versions, whatever else asks for them.

  [[nodiscard]] bool are_none() const {
    return !python && !project && requirements.empty() && pins.empty();
  }

  // Returns the parts of a fingerprint. They are equal if two sets install the same packages.
  [[nodiscard]] Strings identity() const;
};

}  // namespace torchrepro
