// Tells whether a boundary is torch's, or one between two sources or two Pythons.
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
  std::vector<ConfirmationBuild> twins;
  std::string setting;  // what the two sides then share: "pip's builds", "Python 3.11"
};

// No twins if nothing differs, or nothing can be done about it. `shared_pythons` is asked only
// for two builds of conda-forge.
Confirmation plan_confirmation(
    const Result& good, const Result& bad, Candidates& candidates,
    const std::function<Strings(const Version&, const Version&)>& shared_pythons);

// Sets `confirmed` and `confounded`. `probes` has one for each twin that was tried.
void conclude_confirmation(const Confirmation& plan, const std::vector<Probe>& probes,
                           BoundaryReport& boundary);

}  // namespace torchrepro
