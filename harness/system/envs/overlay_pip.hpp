// Drives pip so that it installs dependencies and never a torch.
#pragma once

#include "types/dependencies.hpp"

namespace torchrepro {

// Whether the project compiles something against torch. One build of it cannot serve two versions,
// so it is copied, where any other project is installed as editable.
bool builds_against_torch(const fs::path& project);

// `pip` is the command that manages the venv whose packages are in `site`. Versions that suit this
// torch are chosen where there are any. Returns a line for each pin of torch that was overruled,
// and each of torch's that is not met. Throws Error.
Strings install_beside_torch(const Strings& pip, const fs::path& site,
                             const std::string& torch_version, const Dependencies& dependencies);

}  // namespace torchrepro
