// Runs a whole bisection: checks the ends, searches, and confirms and explains the boundary.
#pragma once

#include "bench/sampler.hpp"
#include "bisect/prober.hpp"
#include "prove/find_cause.hpp"
#include "search/search.hpp"
#include "types/bisect_result.hpp"

namespace torchrepro {

struct BisectSettings {
  TorchRequest good;
  TorchRequest bad;
  std::vector<TorchRequest> limits;
  CriterionSettings criterion;
  RetryPolicy retry_policy;
  std::string measure = "auto";  // It may also be "any", "none" or the name of a measure.
  Sampling sampling;
  bool across_sources = false;
  bool nightlies = false;
  bool confirms = true;
  bool explains = true;
  std::string repository;  // This is PyTorch's git repository, or "" to fetch nothing.
  ProofSettings proof;
  fs::path patch_file;  // A proof's patch is written here.
};

// Throws UsageError for a wrong setting, and Error after a failure or an interrupt.
BisectResult bisect_target(const BisectContext& context, const BisectSettings& settings);

}  // namespace torchrepro
