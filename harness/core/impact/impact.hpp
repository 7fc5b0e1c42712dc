// What moving from one torch to another does to each target.
#pragma once

#include <vector>

#include "types/case.hpp"
#include "types/result.hpp"

namespace torchrepro {

enum class Effect {
  kStartsFailing,
  kWorkaroundCanGo,  // the documented failure is gone from every cell
  kStopsFailing,     // any other is
  kFailsDifferently,
  kStillFails,
  kNotCompared,
  kUnaffected
};

// As in JSON: "starts-failing".
std::string name_of(Effect effect);

// One variant, over all its devices and rank counts. Results are known by their index in the run's:
// each here is the old version's, and the new one's is the next.
struct VariantImpact {
  std::string variant;
  Effect effect = Effect::kUnaffected;
  std::vector<size_t> rows;  // that have this effect
};

// Whether the variant `fixed` passed wherever it ran.
struct FixProof {
  bool on_old = false;
  bool on_new = false;
};

struct Impact {
  const Case* target = nullptr;
  Effect effect = Effect::kUnaffected;
  std::vector<VariantImpact> variants;  // that have this effect; never empty
  FixProof fix;
};

// `results` is in the planner's order, with the old version and the new as its columns. Ordered by
// effect. A case whose variants fare differently comes once for each effect.
std::vector<Impact> impacts_in(const std::vector<Case>& cases, const std::vector<Result>& results);

// That of `run`, except that a plain target may fail on the old version, and that it is
// kExitAllSkipped if nothing was compared.
int upgrade_status(const std::vector<Impact>& impacts, const std::vector<Result>& results);

}  // namespace torchrepro
