// The things that a benchmark measures.
#pragma once

#include <array>

#include "types/samples.hpp"

namespace torchrepro {

enum class Unit { kSeconds, kBytes, kCount };

struct Measure {
  const char* name;
  Unit unit;
  double (*of)(const Round&);
  bool (*applies)(const Round&);
  double tolerance = 0;           // This is the minimum relative tolerance.
  double absolute_tolerance = 0;  // A difference below this is tolerated too.
  double offset = 0;      // This is added to each side of a ratio, since either may be zero.
  bool is_judged = true;  // Otherwise its values are only shown.

  // Returns log(1 + the tolerated fraction) for a rise from `value`, which must include `offset`.
  [[nodiscard]] double tolerated(double value, double least_fraction) const;
};

// The time of a step comes first.
const std::array<Measure, 9>& measures();

}  // namespace torchrepro
