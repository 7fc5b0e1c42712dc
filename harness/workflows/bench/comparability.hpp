// Identifies the machine, the code and the build, which must match for measurements to be compared.
#pragma once

#include "types/cell.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

// Describes the hardware. TORCHREPRO_MACHINE is appended, to tell similar machines apart.
std::string machine_name(const std::string& gpu_model = "");
std::string machine_fingerprint(const std::string& gpu_model = "");

// Hashes the target's own source files and the way its cells are started. Code that they import
// from elsewhere is left out, because that is what is being measured.
std::string source_fingerprint(const std::vector<Cell>& cells, const Variables& passed_on,
                               bool forked);

// Throws UsageError for builds from two sources, whose compilers and libraries differ too.
void require_one_source(const ResolvedTorch& first, const ResolvedTorch& second);

}  // namespace torchrepro
