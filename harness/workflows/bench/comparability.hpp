// What must be the same for two measurements to be compared.
#pragma once

#include "types/cell.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

// In words, with TORCHREPRO_MACHINE for what those leave out.
std::string machine_name(const std::string& gpu_model = "");
std::string machine_fingerprint(const std::string& gpu_model = "");

// Of a case's own source files, or a plain target's file, and of how the cells are started. The
// code that they import from elsewhere is what is being measured, and is left out.
std::string source_fingerprint(const std::vector<Cell>& cells, const Variables& passed_on,
                               bool forked);

// Builds from two sources differ in their compilers and libraries as well as in torch.
// Throws UsageError.
void require_one_source(const ResolvedTorch& first, const ResolvedTorch& second);

}  // namespace torchrepro
