// A whole bisection: the ends, each stage, the confirmation and the explanation.
#pragma once

#include "bench/sampler.hpp"
#include "bisect/prober.hpp"
#include "search/search.hpp"
#include "types/bisect_result.hpp"

namespace torchrepro {

struct BisectSettings {
  TorchRequest good;
  TorchRequest bad;
  std::vector<TorchRequest> limits;
  CriterionSettings criterion;
  RetryPolicy retry_policy;
  std::string measure = "auto";  // or "any", "none", or the name of one
  Sampling sampling;
  bool across_sources = false;
  bool nightlies = false;
  bool confirms = true;
  std::string repository;  // of PyTorch; "" if none is to be asked
};

// Throws UsageError and Error, the latter also after an interrupt.
BisectResult bisect_target(const BisectContext& context, const BisectSettings& settings);

}  // namespace torchrepro
