// What moving from one torch to another does to each target.
#pragma once

#include <map>
#include <vector>

#include "impact/effect.hpp"
#include "types/case.hpp"
#include "types/matrix.hpp"
#include "types/result.hpp"

namespace torchrepro {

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

// Returns the effect that two cells show, without a look at their tests or values.
Effect effect_on(const Result& before, const Result& after);

// This maps a row to its effects, the worst first, where more is known than the cells show.
using RowEffects = std::map<size_t, std::vector<Effect>>;

// The impacts are ordered by effect. A case whose variants differ appears once for each effect.
std::vector<Impact> impacts_in(const std::vector<Case>& cases, const Matrix& matrix,
                               const RowEffects& known = {});

}  // namespace torchrepro
