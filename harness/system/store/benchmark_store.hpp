// Reads and writes the store's benchmark tables. They are created at first use, and change no other
// table.
#pragma once

#include "compare/history.hpp"
#include "store/store.hpp"
#include "util/json.hpp"

namespace torchrepro {

// Its functions throw an Error that names the file.
class BenchmarkStore {
 public:
  // A bisection's probes are stored but left out of the history, because they are not in time
  // order. A benchmark run with too few rounds for an interval is left out too.
  enum class Purpose { kHistory, kProbe };

  explicit BenchmarkStore(Store& store);

  // Returns the series that the run was added to.
  Strings add(int64_t run, const BenchmarkRun& benchmark_run, Purpose purpose = Purpose::kHistory);

  // Returns the measurements of one case, or of all cases for "", oldest first.
  std::vector<Measurement> measurements(const std::string& case_name);

  // Returns the whole history as `--json` writes it, without the rounds, and with each
  // measurement's `id` and `date`.
  Json readings();

  Acceptances acceptances();

  // Makes the trend's newest level its baseline.
  void accept(const Trend& trend);

 private:
  Database* database_;
};

}  // namespace torchrepro
