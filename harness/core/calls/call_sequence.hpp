// Compares which calls two runs of a program made, and where their own values begin to differ.
#pragma once

#include <functional>

#include "calls/recording.hpp"

namespace torchrepro {

// Lists the sites that only one run reaches. If no single call differs and the runs still do, it
// says where: as a difference if other calls came just before that place, and otherwise as a note.
// It calls `repeat_first` only before it blames a call.
void compare_call_sequences(const RecordedRun& first, const RecordedRun& second,
                            const std::function<RecordedRun()>& repeat_first,
                            DiffFindings& findings);

}  // namespace torchrepro
