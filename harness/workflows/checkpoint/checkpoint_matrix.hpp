// Has each torch write a checkpoint and read every other's, or has each read an existing one.
#pragma once

#include "run/run_request.hpp"
#include "types/checkpoint_pair.hpp"
#include "types/reporter.hpp"

namespace torchrepro {

// Runs `TARGET write FOLDER` for each cell of the request, and then `TARGET read FOLDER` on a copy,
// for each cell of the same variant.
CheckpointFindings write_and_read_checkpoints(const RunRequest& request, Tolerance tolerance,
                                              Reporter& reporter);

// Runs the request's one target, which loads an existing checkpoint, on each torch.
CheckpointFindings read_existing_checkpoint(const RunRequest& request, Reporter& reporter);

}  // namespace torchrepro
