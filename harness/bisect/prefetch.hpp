// Installs environments in the background, at a low priority.
#pragma once

#include <list>
#include <thread>
#include <vector>

#include "envs/provider.hpp"

namespace torchrepro {

class Prefetcher {
 public:
  explicit Prefetcher(Provider& provider) : provider_(&provider) {}

  // Starts on each of `next` that is missing, and stops any install that is neither one of them
  // nor `now`. A failure is left for whoever needs that environment to meet again.
  void want(const Choice& now, const std::vector<Choice>& next);

  void stop() { installs_.clear(); }

 private:
  struct Install {
    Choice choice;
    std::jthread thread;
  };

  Provider* provider_;
  std::list<Install> installs_;
};

}  // namespace torchrepro
