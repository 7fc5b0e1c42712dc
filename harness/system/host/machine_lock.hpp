// Keeps the runs that share a cache and a machine out of a benchmark's way. Each function waits,
// and gives no lock where the cache cannot be written.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "util/status.hpp"

namespace torchrepro {

std::optional<FileLock> lock_machine_shared(Status& status);
std::optional<FileLock> lock_machine_exclusively(Status& status);

}  // namespace torchrepro
