#pragma once

#include "catalog/case.hpp"

namespace torchrepro {

constexpr const char* kManifestName = "case.toml";

// Reads the case in `folder`. Throws UsageError for anything wrong in its manifest.
Case read_case(const fs::path& folder);

}  // namespace torchrepro
