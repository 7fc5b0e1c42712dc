// Decides how far a call's result may move before that is more than rounding.
#pragma once

#include "calls/recording.hpp"

namespace torchrepro {

struct Allowance {
  double size = 0;
  double allowed = 0;
  bool is_in_float64 = false;  // Both numbers are those of the runs in float64.

  [[nodiscard]] bool is_exceeded() const { return size > allowed; }
};

// `part` is one of the call's own parts.
Allowance allowance_of(const PartDistance& part, const ReplayedCall& call);

// Does the same for a part of a compiled region, which is held against eager mode.
Allowance region_allowance_of(const PartDistance& part, const std::vector<PartDistance>& all);

}  // namespace torchrepro
