// What this machine has to give.
#pragma once

#include <cstdint>
#include <string>

#include "util/path.hpp"

namespace torchrepro {

// The cores that this process may use.
int usable_cores();

// The memory that is free now, within any limit of this process's control group.
double usable_bytes();

// How many processes the kernel has killed for want of memory since it started.
int64_t kills_for_memory();

// Whether the disk that holds `folder` has next to no room left.
bool is_full(const fs::path& folder);

// The instruction sets of the processor, as the kernel lists them.
std::string processor_features();

// What decides how fast work runs here: the processor, the usable cores and the memory, in words.
std::string describe_machine();

// A name for this running kernel, among machines that share a folder.
std::string boot_id();

}  // namespace torchrepro
