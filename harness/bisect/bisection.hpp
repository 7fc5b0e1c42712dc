// A whole bisection: the ends, each stage, the confirmation and the explanation.
#pragma once

#include "bisect/finding.hpp"
#include "bisect/prober.hpp"

namespace torchrepro {

struct BisectSettings {
  Request good;
  Request bad;
  std::vector<Request> limits;
  CriterionSettings criterion;
  Caution caution;
  bool nightlies = false;
  bool confirms = true;
  std::string repository;  // of PyTorch; "" if none is to be asked
};

// Throws UsageError and Error, the latter also after an interrupt.
Finding bisect_target(const Workshop& workshop, const BisectSettings& settings);

}  // namespace torchrepro
