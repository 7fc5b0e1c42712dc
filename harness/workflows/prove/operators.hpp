// Names the compiled operators in which a change may be, once torch's Python has been ruled out.
#pragma once

#include "prove/edited_torch_runner.hpp"

namespace torchrepro {

// Returns those that compute other numbers, or else those on the stack of a crash or on the line
// that failed, or else those that the target's own lines call.
Strings suspected_operators(const CauseRequest& request, const EditedTorchRunner& trials,
                            Runner& runner, Status& status);

}  // namespace torchrepro
