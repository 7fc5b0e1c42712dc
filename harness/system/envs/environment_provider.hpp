// The interface through which the runner gets a cell's torch. Tests replace it with a fake.
#pragma once

#include "types/dependencies.hpp"
#include "types/torch_request.hpp"

namespace torchrepro {

// One thread uses a provider at a time. A failure comes back inside the PreparedEnvironment.
class EnvironmentProvider {
 public:
  virtual ~EnvironmentProvider() = default;

  [[nodiscard]] virtual bool needs_install(const ResolvedTorch& choice) = 0;

  // Installs the torch if it is missing, and probes its version and build.
  virtual PreparedEnvironment prepare(ResolvedTorch choice) = 0;

  // Returns `base` with a target's dependencies added.
  virtual PreparedEnvironment prepare_with(const PreparedEnvironment& base,
                                           const Dependencies& dependencies) = 0;

  // Returns a provider for another thread, which knows what this one has learnt so far.
  [[nodiscard]] virtual std::unique_ptr<EnvironmentProvider> for_another_thread() const = 0;
};

}  // namespace torchrepro
