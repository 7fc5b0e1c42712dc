// The store's tables of benchmarks. They are made at first use, and change no other.
#pragma once

#include "compare/history.hpp"
#include "store/store.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Throws Error, naming the file.
class BenchmarkStore {
 public:
  // A bisection's probes are kept, but come in no order of time and are in no history. Nor is a
  // bout of too few rounds for an interval.
  enum class Purpose { kHistory, kProbe };

  explicit BenchmarkStore(Store& store);

  // Returns the series that it added to.
  Strings add(int64_t run, const BenchmarkRun& benchmark_run, Purpose purpose = Purpose::kHistory);

  // Of one case or of all (""), oldest first.
  std::vector<Measurement> measurements(const std::string& case_name);

  // All of the history as `--json` writes it, without the rounds, and with each one's `id` and
  // `date`.
  Json readings();

  Acceptances acceptances();

  // Makes the trend's newest level its baseline.
  void accept(const Trend& trend);

 private:
  Database* database_;
};

}  // namespace torchrepro
