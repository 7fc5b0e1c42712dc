// A whole bisection: the ends, each stage, the confirmation and the explanation.
#pragma once

#include "bench/sampler.hpp"
#include "bisect/finding.hpp"
#include "bisect/prober.hpp"

namespace torchrepro {

struct BisectSettings {
  Request good;
  Request bad;
  std::vector<Request> limits;
  CriterionSettings criterion;
  Caution caution;
  std::string measure = "auto";  // or "any", "none", or the name of one
  Sampling sampling;
  bool across_sources = false;
  bool nightlies = false;
  bool confirms = true;
  std::string repository;  // of PyTorch; "" if none is to be asked
};

// Throws UsageError and Error, the latter also after an interrupt.
Finding bisect_target(const Workshop& workshop, const BisectSettings& settings);

}  // namespace torchrepro
