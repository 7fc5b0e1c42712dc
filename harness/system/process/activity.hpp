// Tells a process that computes from one that waits.
#pragma once

namespace torchrepro {

// Whether any thread of the process, or of one of its descendants, is running or ready to run at
// this moment. A busy machine does not change the answer, as it would change the CPU time.
bool is_computing(int pid);

}  // namespace torchrepro
