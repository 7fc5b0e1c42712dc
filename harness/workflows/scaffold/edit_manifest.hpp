// Edits a manifest as text, since a TOML library would drop its comments and its layout.
#pragma once

#include <optional>
#include <string>

#include "util/text.hpp"

namespace torchrepro {

// Returns `manifest` with `lines` as the variant's `fails`, and the old value as a comment. Returns
// nothing unless the variant is a [variants.NAME] table in which `fails` can be a plain key.
std::optional<std::string> with_fails(const std::string& manifest, const std::string& variant,
                                      const Strings& lines);

}  // namespace torchrepro
