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

  // Starts on each of `next` that is missing, and stops any install that is neither one of them
  // nor `now`. A failure is left for whoever needs that environment to meet again.
  void want(const ResolvedTorch& now, const std::vector<ResolvedTorch>& next);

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
