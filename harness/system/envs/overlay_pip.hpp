// Runs pip so that it installs a target's dependencies and never installs a torch.
#pragma once

#include "types/dependencies.hpp"

namespace torchrepro {

// Whether the project compiles something against torch. One build of such a project cannot serve
// two torch versions, so it is installed from a copy. Any other project is installed as editable.
bool builds_against_torch(const fs::path& project);

// `pip` is the command that manages the venv whose packages are in `site`. Each package gets a
// version that accepts this torch, if there is one. Returns a warning for each package that asks
// for another torch, and for each requirement that ends up with a wrong version. Throws Error.
Strings install_beside_torch(const Strings& pip, const fs::path& site,
                             const std::string& torch_version, const Dependencies& dependencies);

}  // namespace torchrepro
