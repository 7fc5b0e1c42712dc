// The benchmarks of one cell, or of two cells against each other. Every output reads this record.
#pragma once

#include "types/comparison.hpp"
#include "types/profile.hpp"
#include "types/result.hpp"
#include "types/samples.hpp"

namespace torchrepro {

constexpr int kExitInconclusive = 4;

struct BenchmarkRun {
  std::vector<Result> sides;  // This has the result of each side's last run.
  std::vector<Samples> samples;
  std::vector<Comparison> comparisons;     // Each benchmark has one, but only if every run passed.
  std::optional<size_t> failed_side;       // This is the side whose run did not pass.
  int64_t failed_cell_id = 0;              // This is that run's number in the store.
  std::vector<SlowdownSources> slowdowns;  // Only a benchmark that is slower has one.
  Strings notes;
  double seconds = 0;
  std::string machine;
  std::string machine_fingerprint;
  std::string source;  // This is the fingerprint of the benchmark's source.

  [[nodiscard]] size_t rounds() const {
    return samples.empty() ? 0 : samples.front().sides.front().size();
  }

  // Returns a label for each side, made of what tells them apart: the variant or the torch.
  [[nodiscard]] Strings labels() const;

  // Returns a title such as "strict_zip, torch 2.14.1, cpu, 2 ranks". It omits what the labels say.
  [[nodiscard]] std::string title() const;
};

int exit_status(const std::vector<BenchmarkRun>& runs);

}  // namespace torchrepro
