// Whether this machine can be trusted to run cells.
#pragma once

#include <optional>
#include <vector>

#include "types/diagnosis.hpp"

namespace torchrepro {

std::vector<Diagnosis> check_compilers();
std::vector<Diagnosis> check_installers();
std::vector<Diagnosis> check_disks();

// With `required`, that many must be there and pass the all-reduce. Without, it takes what there
// is.
std::vector<Diagnosis> check_gpus(std::optional<int> required);

}  // namespace torchrepro
