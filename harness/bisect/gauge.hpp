// Measures a bisection's candidates against its good end.
#pragma once

#include "bench/sampler.hpp"
#include "bisect/cost.hpp"
#include "bisect/finding.hpp"
#include "bisect/prober.hpp"

namespace torchrepro {

class Gauge {
 public:
  Gauge(const Workshop& workshop, Prober& prober, Sampling sampling, size_t good, size_t bad)
      : shop_(&workshop),
        prober_(&prober),
        sampling_(std::move(sampling)),
        good_(good),
        bad_(bad) {}

  // Looks for a rise in the measure of that name, or in any (""). Sets the finding's signature if
  // there is one, and its problem if there is none.
  bool check_ends(const std::string& measure, Finding& finding);

  // Of a candidate that passes.
  Cost cost_of(size_t candidate);

  // Compares the boundary's two sides with each other.
  void describe(size_t last_good, size_t first_bad, Finding& finding);

 private:
  Bout measure(size_t base, size_t other, const Sampling& sampling);
  [[nodiscard]] std::string reason_in(const Bout& bout) const;

  const Workshop* shop_;
  Prober* prober_;
  Sampling sampling_;
  size_t good_;
  size_t bad_;
  std::optional<CostChange> change_;
  std::map<std::pair<size_t, size_t>, Bout> bouts_;
};

}  // namespace torchrepro
