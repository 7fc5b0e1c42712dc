// Runs pip so that it installs a target's dependencies and never installs a torch.
#pragma once

#include "envs/overlay.hpp"

namespace torchrepro {

// Whether the project compiles something against torch. One build of such a project cannot serve
// two torch versions, so it is installed from a copy. Any other project is installed as editable.
bool builds_against_torch(const fs::path& project);

// Copies a project without its builds, environments and results.
void copy_sources(const fs::path& project, const fs::path& copy);

// Each package gets a version that accepts this torch, if there is one. The recipe warns of each
// package that asks for another torch, and of each requirement that ends up with a wrong version.
// `python_with_pip` is called only if `base` has no pip. The arguments must outlive the recipe.
OverlayRecipe pip_recipe(const Environment& base, const Dependencies& dependencies, Status& status,
                         std::function<fs::path()> python_with_pip);

}  // namespace torchrepro
