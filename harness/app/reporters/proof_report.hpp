// Renders what is known of a cause, for `bisect`, `upgrade` and `reduce`.
#pragma once

#include "reporters/style.hpp"
#include "types/proof.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Returns one line, such as "proved: _write_item in torch/distributed/checkpoint/filesystem.py".
std::string cause_phrase(const ProofOutcome& outcome);

// The texts say what the patch does, and show it. `bad` and `good` are the two versions.
std::string render_proof(const Proof& proof, const std::string& bad, const std::string& good,
                         Style style);
std::string proof_markdown(const Proof& proof, const std::string& bad, const std::string& good);

// Sets `certainty`, `proof`, `proof_note`, `compiled` and `operators`, to null if nothing was
// tried.
void add_proof_fields(const std::optional<ProofOutcome>& outcome, Json& json);

}  // namespace torchrepro
