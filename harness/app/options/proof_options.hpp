// Options of the commands that prove a cause.
#pragma once

#include "prove/find_cause.hpp"

namespace torchrepro::cli {

struct ProofOptions {
  int budget = static_cast<int>(ProofSettings().budget);
  std::string repo;
};

inline ProofSettings proof_settings_of(const ProofOptions& options) {
  return {.budget = static_cast<double>(options.budget),
          .clone = fs::is_directory(options.repo) ? absolute_path(options.repo) : fs::path()};
}

}  // namespace torchrepro::cli
