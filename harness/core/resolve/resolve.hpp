// Turns a --torch request into versions, and chooses the source of each.
#pragma once

#include <string>
#include <vector>

#include "types/torch_request.hpp"

namespace torchrepro {

struct Listing {
  enum class State {
    kAnswered,
    kNoInstaller,  // The machine does not use this source.
    kFailed        // The machine uses this source, but listing its versions failed.
  };

  State state = State::kAnswered;
  std::vector<Version> versions;
  std::string problem;
};

class VersionIndex {
 public:
  virtual ~VersionIndex() = default;
  virtual const Listing& available(Source source) = 0;  // This may use the network.
  virtual std::vector<Version> installed(Source source) = 0;
};

std::vector<ResolvedTorch> resolve(const TorchRequest& request, VersionIndex& version_index);

// Returns columns that only have the requests' text as labels, for a matrix where no cell can run.
std::vector<ResolvedTorch> unresolved_columns(const std::vector<TorchRequest>& requests);

TorchRequest every_nightly();

// Returns every version that `request` covers, oldest first and including every patch release.
// Each comes from the first source that has it.
std::vector<ResolvedTorch> everything_in(const TorchRequest& request, VersionIndex& version_index);

// Returns the error of the first of the request's sources whose listing failed, or "".
std::string outage(const TorchRequest& request, VersionIndex& version_index);

}  // namespace torchrepro
