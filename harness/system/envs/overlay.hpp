// A venv that holds a target's dependencies and sees an environment's packages behind its own.
#pragma once

#include <functional>

#include "types/dependencies.hpp"
#include "types/environment.hpp"
#include "util/status.hpp"

namespace torchrepro {

// `base` as the overlay's interpreter sees it. The overlay is made once, among the builds of
// `base`, which is left as it is. `python_with_pip` is asked only if `base` has no pip.
// Throws Error.
Environment overlay(const Environment& base, const Dependencies& dependencies,
                    const Variables& passed_on, Status& status,
                    const std::function<fs::path()>& python_with_pip);

}  // namespace torchrepro
