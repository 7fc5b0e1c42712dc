// Compares which calls two runs of a program made, and where their own values begin to differ.
#pragma once

#include "calls/recording.hpp"

namespace torchrepro {

// Lists the sites that only one run reaches. If no single call differs and the runs still do, it
// says where: as a difference if other calls came just before that place, and otherwise as a note.
void compare_call_sequences(const RecordedRun& first, const RecordedRun& second,
                            DiffFindings& findings);

}  // namespace torchrepro
