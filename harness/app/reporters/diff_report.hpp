// Renders what `diff` found, for the terminal and as JSON.
#pragma once

#include <functional>

#include "reporters/style.hpp"
#include "types/call_difference.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns the command that bisects a difference's script, or "" if there is none to suggest.
using ScriptHint = std::function<std::string(const CallDifference&)>;

std::string render_diff(const DiffFindings& findings, const ScriptHint& hint, Style style);
Json diff_to_json(const DiffFindings& findings, const std::string& command);

}  // namespace torchrepro
