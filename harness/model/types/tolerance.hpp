// How far recorded values may differ, and over which cells they must agree.
#pragma once

#include "util/text.hpp"

namespace torchrepro {

struct Tolerance {
  double relative = 1e-5;
  double absolute = 1e-8;
};

// Cells that differ only along one of these axes must record the same values.
struct SameAcross {
  Strings axes;  // Each is "ranks", "torch" or "devices".
  Tolerance tolerance;

  // Throws UsageError for an unknown axis.
  void add_axes(const Strings& names);
};

}  // namespace torchrepro
