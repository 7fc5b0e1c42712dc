#pragma once

#include "envs/environment.hpp"

namespace torchrepro {

// Finds out which torch is at `path`: an interpreter, a venv, a conda prefix or an unpacked
// LibTorch. An interpreter is asked, with `variables` added to the clean ones. Throws Error.
Environment probe(const fs::path& path, const Variables& variables);

}  // namespace torchrepro
