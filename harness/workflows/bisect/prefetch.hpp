// Installs environments in the background, at a low priority.
#pragma once

#include <list>
#include <thread>
#include <vector>

#include "envs/environment_manager.hpp"

namespace torchrepro {

class Prefetcher {
 public:
  explicit Prefetcher(EnvironmentManager& manager) : manager_(&manager) {}

  // Starts installing each of `next` that is missing, and cancels any install that is neither one
  // of them nor `now`. A failure is ignored here, and is reported if that environment is needed.
  void prefetch(const ResolvedTorch& now, const std::vector<ResolvedTorch>& next);

  void stop() { installs_.clear(); }

 private:
  struct Install {
    ResolvedTorch choice;
    std::jthread thread;
  };

  EnvironmentManager* manager_;
  std::list<Install> installs_;
};

}  // namespace torchrepro
