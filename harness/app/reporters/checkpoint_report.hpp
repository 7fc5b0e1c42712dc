// Renders which torch reads which checkpoint, for the terminal and as JSON.
#pragma once

#include "reporters/style.hpp"
#include "types/checkpoint_pair.hpp"
#include "util/json.hpp"

namespace torchrepro {

std::string render_checkpoints(const CheckpointFindings& findings, Style style);
Json checkpoints_to_json(const CheckpointFindings& findings);

}  // namespace torchrepro
