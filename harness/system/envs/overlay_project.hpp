// Installs a project and its pinned dependencies beside a torch, with uv.
#pragma once

#include "envs/overlay.hpp"
#include "envs/project_pins.hpp"

namespace torchrepro {

struct ResolvedProject {
  ProjectFiles files;
  ProjectPins pins;
};

// Each package keeps its pinned version, unless this torch needs another or `dependencies` names
// one. The arguments must outlive the recipe, and `uv` is called only to install.
OverlayRecipe project_recipe(const Environment& base, const ResolvedProject& project,
                             const Dependencies& dependencies, std::function<Uv()> uv);

}  // namespace torchrepro
