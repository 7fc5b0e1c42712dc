// Renders one cause of failing tests, for the terminal and as JSON.
#pragma once

#include "impact/causes.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns the lines that give the user's own frame and an example, indented by `spaces`.
std::string render_place_and_example(const FailureCause& cause, size_t spaces);

// Returns a sentence on what the difference is put down to, or "" if that is torch.
std::string blame_sentence(Blame blame, const std::string& old_torch);

// Returns a sentence on the releases between which the cause began, or "" if it was not bisected.
std::string boundary_sentence(const FailureCause& cause);

Json cause_to_json(const FailureCause& cause);

}  // namespace torchrepro
