// Keeps the runs that share a cache and a machine out of a benchmark's way. Each function waits,
// and gives no lock where the cache cannot be written.
#pragma once

#include <optional>

#include "util/activity.hpp"
#include "util/files.hpp"

namespace torchrepro {

std::optional<FileLock> share_the_machine(Status& status);
std::optional<FileLock> take_the_machine(Status& status);

}  // namespace torchrepro
