// What a target brings along, in pip's terms. Reading it installs nothing.
#pragma once

#include <optional>
#include <string>

#include "types/dependencies.hpp"

namespace torchrepro {

// Each of the following functions throws UsageError.

// Adds a requirement, or the path of a wheel or a project. A relative path starts at `folder`.
void add_requirement(Dependencies& all, const std::string& requirement,
                     const fs::path& folder = {});
// Adds the requirements of a comma-separated list.
void add_requirement_list(Dependencies& all, const std::string& list);
void add_requirements_file(Dependencies& all, const fs::path& file);

}  // namespace torchrepro
