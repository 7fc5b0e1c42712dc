// The benchmarks of one cell, or of two against each other: the record that every output reads.
#pragma once

#include "types/comparison.hpp"
#include "types/result.hpp"
#include "types/samples.hpp"

namespace torchrepro {

constexpr int kExitInconclusive = 4;

struct BenchmarkRun {
  std::vector<Result> sides;  // each one's last run
  std::vector<Samples> samples;
  std::vector<Comparison> comparisons;  // one for each of those; none unless every run passed
  std::optional<size_t> obstacle;       // the side whose run did not
  int64_t obstacle_cell = 0;            // in the store
  Strings notes;
  double seconds = 0;
  std::string machine;
  std::string machine_fingerprint;
  std::string source;  // the fingerprint of the benchmark

  [[nodiscard]] size_t rounds() const {
    return samples.empty() ? 0 : samples.front().sides.front().size();
  }

  // What tells the sides apart: the variant, or the torch.
  [[nodiscard]] Strings labels() const;

  // "strict_zip, torch 2.14.1, cpu, 2 ranks", without what the labels say.
  [[nodiscard]] std::string title() const;
};

int exit_status(const std::vector<BenchmarkRun>& benchmark_runs);

}  // namespace torchrepro
