// What a target brings along, in pip's terms. Reading it installs nothing.
#pragma once

#include <optional>
#include <string>

#include "util/files.hpp"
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

// Whether a requirement such as "Torch[opt-einsum]>=2.6" asks for torch itself.
bool names_torch(const std::string& requirement);

// Each `add` throws UsageError.
struct Dependencies {
  std::vector<Requirement> requirements;
  Strings constraints;
  Strings options;   // such as --extra-index-url, from requirements files
  Strings left_out;  // requirements of torch itself, and pins that go with them
  std::optional<VersionRange> python;

  // A requirement, or the path of a wheel or a project, which is taken from `folder` on.
  void add(const std::string& requirement, const fs::path& folder = {});

  // Several, with commas between them.
  void add_list(const std::string& list);

  void add_file(const fs::path& requirements_file);

  // The same for two that install alike.
  [[nodiscard]] Strings identity() const;
};

}  // namespace torchrepro
