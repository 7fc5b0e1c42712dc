// Keeps other runs from disturbing a benchmark, if they share its cache and its machine. Each
// function waits for the lock, and returns none if the cache cannot be written.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "util/status.hpp"

namespace torchrepro {

std::optional<FileLock> lock_machine_shared(Status& status);
std::optional<FileLock> lock_machine_exclusively(Status& status);

}  // namespace torchrepro
