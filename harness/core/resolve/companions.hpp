// The packages that must move with torch, because they are a part of it or are compiled against it.
#pragma once

#include <string>

#include "version/version.hpp"

namespace torchrepro {

// Returns a package's name as PEP 503 normalises it, which the other functions here expect.
std::string package_name(const std::string& name);

// Whether the package is torch, or one that torch's CUDA wheels bring, such as triton or NCCL.
bool is_part_of_torch(const std::string& name);

// Whether the package is torchvision, torchaudio or torchcodec.
bool is_companion(const std::string& name);

// Returns a requirement such as "torchaudio<2.8". Some releases do not say which torch they were
// built for, so a resolver must be kept from those that are too new.
std::string companion_requirement(const std::string& name, const Version& torch);

}  // namespace torchrepro
