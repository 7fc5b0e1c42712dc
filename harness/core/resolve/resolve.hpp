// Turns a request into versions and their sources. It starts no process itself.
#pragma once

#include <string>
#include <vector>

#include "types/torch_request.hpp"

namespace torchrepro {

struct Listing {
  enum class State {
    kAnswered,
    kNoInstaller,  // the machine does not use this source
    kFailed        // it does, but what is on offer is unknown
  };

  State state = State::kAnswered;
  std::vector<Version> versions;
  std::string problem;
};

class VersionIndex {
 public:
  virtual ~VersionIndex() = default;
  virtual const Listing& available(Source source) = 0;  // may use the network
  virtual std::vector<Version> installed(Source source) = 0;
};

std::vector<ResolvedTorch> resolve(const TorchRequest& request, VersionIndex& version_index);

// Columns that only have names, for a matrix in which no cell can run.
std::vector<ResolvedTorch> as_asked(const std::vector<TorchRequest>& requests);

TorchRequest every_nightly();

// Every version that `request` covers, patches too, each from the first source that has it.
// Oldest first.
std::vector<ResolvedTorch> everything_in(const TorchRequest& request, VersionIndex& version_index);

// Why a source of the request that the machine uses could not be asked; "" if all could.
std::string outage(const TorchRequest& request, VersionIndex& version_index);

}  // namespace torchrepro
