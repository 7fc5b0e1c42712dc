#pragma once

#include "catalog/toml_table.hpp"
#include "types/case.hpp"

namespace torchrepro {

constexpr const char* kManifestName = "case.toml";

// Reads the case in `folder`. Throws UsageError for anything wrong in its manifest.
Case read_case(const fs::path& folder);

// Reads the case in `folder`, with `table` as its manifest.
Case read_case(const fs::path& folder, const TomlTable& table);

}  // namespace torchrepro
