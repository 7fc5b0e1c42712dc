// Finds a user's Python project, and reads what its files ask for. uv reads its lock.
#pragma once

#include <optional>

#include "types/dependencies.hpp"
#include "util/variables.hpp"

namespace torchrepro {

// Whether the folder has a pyproject.toml that describes a project, a setup.py or a
// requirements.txt. Throws UsageError for a pyproject.toml that is not TOML.
bool is_python_project(const fs::path& folder);

// Finds the nearest project, from the current folder up to the top of its git repository.
std::optional<fs::path> find_python_project();

struct ProjectFiles {
  fs::path folder;
  fs::path lock;                     // This is a uv.lock or a pylock.toml, if there is one.
  bool is_workspace = false;         // The folder is the root of a uv workspace.
  bool is_package = false;           // The project itself is installed, and not only what it needs.
  bool has_static_metadata = false;  // pyproject.toml has a [project] table.
  Strings extras;                    // These extras and dependency groups are installed.
  Strings groups;
  Strings fallback_extras;     // These are installed if `extras` turn out to bring nothing.
  Dependencies requirements;   // These come from requirements files, and other tools' test groups.
  Strings index_options;       // These lines of a requirements file say where packages are.
  Variables preferred;         // These versions come from another tool's lock, or from a venv.
  std::string preferred_from;  // This names that lock or venv.
  Variables exact;             // These versions are pinned with == in the files themselves.
  std::string python;          // This is "3.11", if .python-version or the venv says so.
  std::optional<VersionRange> requires_python;
  Strings tested_pythons;   // The project's classifiers name these versions.
  std::string fingerprint;  // This changes with anything that was read.

  [[nodiscard]] bool allows_python(const std::string& minor) const;
};

// `venv` is an environment of the user's that the run names, or "". Throws UsageError.
ProjectFiles read_project_files(const PythonProject& project, const fs::path& venv);

// Returns the project's [build-system] requirements, without torch.
Strings build_requirements_of(const fs::path& folder);

}  // namespace torchrepro
