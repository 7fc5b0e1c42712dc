// Measures a bisection's candidates against its good end.
#pragma once

#include "bench/sampler.hpp"
#include "bisect/prober.hpp"
#include "search/cost.hpp"
#include "types/bisect_result.hpp"

namespace torchrepro {

class CostProber {
 public:
  CostProber(const BisectContext& context, Prober& prober, Sampling sampling, size_t good,
             size_t bad)
      : context_(&context),
        prober_(&prober),
        sampling_(std::move(sampling)),
        good_(good),
        bad_(bad) {}

  // Returns whether `measure`, or any measure if it is "", rose from the good end to the bad end.
  // Sets the result's `signature` if it did, and otherwise its `problem`.
  bool check_ends(const std::string& measure, BisectResult& result);

  // Benchmarks a candidate that passes against the good end.
  Cost cost_of(size_t candidate);

  // Does the same for a cell on an edited torch, and stores nothing.
  Answer answer_for(const Cell& edited);

  // Compares the boundary's two sides with each other.
  void describe(size_t last_good, size_t first_bad, BisectResult& result);

 private:
  [[nodiscard]] Sampling until_answered() const;
  BenchmarkRun measure(size_t base, size_t other, const Sampling& sampling);
  [[nodiscard]] std::string reason_in(const BenchmarkRun& run) const;

  const BisectContext* context_;
  Prober* prober_;
  Sampling sampling_;
  size_t good_;
  size_t bad_;
  std::optional<CostChange> change_;
  std::map<std::pair<size_t, size_t>, BenchmarkRun> runs_;
};

}  // namespace torchrepro
