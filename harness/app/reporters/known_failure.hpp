// Known failures and their fixes, for `match` and `upgrade`.
#pragma once

#include "match/lookup.hpp"
#include "reporters/style.hpp"
#include "util/json.hpp"

namespace torchrepro {

// "NAME: TITLE".
std::string heading_of(const Case& target, Style style);

// The fix, and where to read more. Each line is indented by two spaces.
std::string render_fix(const Case& target);
Json fix_to_json(const Case& target);

// `place` is that of what was seen, such as "train.log:12".
std::string render_known(const KnownFailure& known, const std::string& place, Style style);
Json known_to_json(const KnownFailure& known);

// As a user would type it from the current folder.
std::string target_for(const Case& target);

}  // namespace torchrepro
