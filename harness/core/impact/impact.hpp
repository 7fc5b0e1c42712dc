// What moving from one torch to another does to each target.
#pragma once

#include <vector>

#include "types/case.hpp"
#include "types/matrix.hpp"
#include "types/result.hpp"

namespace torchrepro {

enum class Effect {
  kStartsFailing,
  kWorkaroundCanGo,  // The documented failure is gone from every cell.
  kStopsFailing,     // An undocumented failure is gone.
  kFailsDifferently,
  kStillFails,
  kNotCompared,
  kUnaffected
};

// Returns the name that JSON documents use, such as "starts-failing".
std::string name_of(Effect effect);

// The columns of an upgrade's matrix.
constexpr size_t kOldTorch = 0;
constexpr size_t kNewTorch = 1;

// The effect on one variant, over all its devices and rank counts.
struct VariantImpact {
  std::string variant;
  Effect effect = Effect::kUnaffected;
  std::vector<size_t> rows;  // These rows of the matrix have the effect.
};

// Whether the variant `fixed` passed wherever it ran.
struct FixProof {
  bool on_old = false;
  bool on_new = false;
};

struct Impact {
  const Case* target = nullptr;
  Effect effect = Effect::kUnaffected;
  std::vector<VariantImpact> variants;  // These variants, at least one, have the effect.
  FixProof fix;
};

// The impacts are ordered by effect. A case whose variants differ appears once for each effect.
std::vector<Impact> impacts_in(const std::vector<Case>& cases, const Matrix& matrix);

// Returns the exit status that `run` would, with two differences. A plain target may fail on the
// old version, and the status is kExitAllSkipped if nothing was compared.
int upgrade_status(const std::vector<Impact>& impacts, const Matrix& matrix);

}  // namespace torchrepro
