// Reads facts about this machine's processor, memory and disks.
#pragma once

#include <cstdint>
#include <string>

#include "util/path.hpp"

namespace torchrepro {

// Counts the cores that this process may use.
int usable_cores();

// Returns the memory that is free now, up to the limit of this process's control group.
double usable_bytes();

// Counts the processes that the kernel's out-of-memory killer has killed since boot.
int64_t oom_kill_count();

// Returns whether the disk that holds `folder` has almost no space or inodes left.
bool is_disk_full(const fs::path& folder);

// Returns the processor's instruction sets, as the kernel lists them.
std::string processor_features();

// Describes what decides this machine's speed: the processor, the usable cores and the memory.
std::string describe_machine();

// Identifies the running kernel, which tells apart machines that share a folder.
std::string boot_id();

}  // namespace torchrepro
