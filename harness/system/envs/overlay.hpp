// An overlay is a venv that holds a target's dependencies. It imports any other package from the
// environment under test.
#pragma once

#include <functional>

#include "types/dependencies.hpp"
#include "types/environment.hpp"
#include "util/status.hpp"

namespace torchrepro {

struct OverlayRecipe {
  Strings identity;  // The overlay is made again when this changes.
  bool is_project = false;

  // Fills the venv that has this interpreter and site folder. Returns warnings for the user.
  std::function<Strings(const fs::path& python, const fs::path& site)> install;
};

// Returns all that affects how the dependencies are installed beside `base`.
Strings identity_of(const Environment& base, const Dependencies& dependencies);

// Returns `base` with the overlay's interpreter and packages. The overlay is created once, in the
// builds folder of `base`, and `base` is not changed. Throws Error.
Environment overlay(const Environment& base, const OverlayRecipe& recipe,
                    const Variables& passed_on, Status& status);

}  // namespace torchrepro
