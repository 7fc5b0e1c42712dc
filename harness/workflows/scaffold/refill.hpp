// Edits a manifest as text, since a TOML library would drop its comments and its layout.
#pragma once

#include <optional>
#include <string>

#include "util/text.hpp"

namespace torchrepro {

// `manifest` with `lines` as the variant's `fails`; what it had stays as a comment. None if the
// variant is not written as a [variants.NAME] table with `fails` as one of its keys.
std::optional<std::string> with_fails(const std::string& manifest, const std::string& variant,
                                      const Strings& lines);

}  // namespace torchrepro
