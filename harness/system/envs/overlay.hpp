// An overlay is a venv that holds a target's dependencies. It imports any other package from the
// environment under test.
#pragma once

#include <functional>

#include "types/dependencies.hpp"
#include "types/environment.hpp"
#include "util/status.hpp"

namespace torchrepro {

// Returns `base` with the overlay's interpreter and packages. The overlay is created once, in the
// builds folder of `base`, and `base` is not changed. `python_with_pip` is called only if `base`
// has no pip. Throws Error.
Environment overlay(const Environment& base, const Dependencies& dependencies,
                    const Variables& passed_on, Status& status,
                    const std::function<fs::path()>& python_with_pip);

}  // namespace torchrepro
