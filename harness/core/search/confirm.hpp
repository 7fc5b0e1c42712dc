// Checks whether a boundary comes from torch, or from a difference of source or of Python.
#pragma once

#include <functional>

#include "search/candidates.hpp"
#include "types/bisect_result.hpp"

namespace torchrepro {

std::vector<Difference> differences_between(const EnvironmentFacts& good,
                                            const EnvironmentFacts& bad);

// One side of the boundary, built as the other side was.
struct ConfirmationBuild {
  ResolvedTorch choice;
  Answer expected = Answer::kGood;
};

struct Confirmation {
  std::vector<ConfirmationBuild> builds;
  std::string setting;  // The two sides then share this, such as "pip builds" or "Python 3.11".
};

// Plans no builds if the sides have the same source and Python, or if no build can make them so.
// `shared_pythons` is called only if both sides come from conda-forge.
Confirmation plan_confirmation(
    const Result& good, const Result& bad, Candidates& candidates,
    const std::function<Strings(const Version&, const Version&)>& shared_pythons);

// Sets the boundary's `confirmed` and `confounded`. `probes` has one for each build that was tried.
void conclude_confirmation(const Confirmation& plan, const std::vector<Probe>& probes,
                           BoundaryReport& boundary);

}  // namespace torchrepro
