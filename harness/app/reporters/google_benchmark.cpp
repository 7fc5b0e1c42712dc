#include "reporters/google_benchmark.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "bench/comparability.hpp"
#include "host/machine.hpp"

namespace torchrepro {
namespace {

using Documents = std::vector<std::pair<std::string, Json>>;

Json& rows_for(const std::string& label, Documents& documents) {
  for (auto& [known, document] : documents) {
    if (known == label) return document["benchmarks"];
  }
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const Json context = {{"date", fmt::format("{:%FT%T}+00:00", now)},
                        {"executable", "torchrepro"},
                        {"num_cpus", usable_cores()},
                        {"machine", machine_name()},
                        {"json_schema_version", 1}};
  documents.emplace_back(label, Json{{"context", context}, {"benchmarks", Json::array()}});
  return documents.back().second["benchmarks"];
}

// compare.py pairs the rows of two files by name.
std::string name_of(const BenchmarkRun& benchmark_run, const std::string& benchmark) {
  const Result& first = benchmark_run.sides.front();
  const bool by_variant = first.key.variant != benchmark_run.sides.back().key.variant;
  const std::string shared = by_variant ? "torch:" + first.key.torch : first.key.variant;
  return fmt::format("{}/{}{}/ranks:{}", first.key.case_name, shared.empty() ? "" : shared + "/",
                     benchmark, first.key.ranks);
}

void add_rows(const std::string& name, const Rounds& rounds, int64_t steps, Json& rows) {
  // A first side that is compared with several others is exported only once.
  const auto is_there = [&name](const Json& row) { return row.at("name") == name; };
  if (std::any_of(rows.begin(), rows.end(), is_there)) return;
  const int family = rows.empty() ? 0 : rows.back().at("family_index").get<int>() + 1;
  for (size_t repetition = 0; const Round& round : rounds) {
    const double nanoseconds = 1e9 * measures().front().of(round);
    Json row = {{"name", name},
                {"family_index", family},
                {"per_family_instance_index", 0},
                {"run_name", name},
                {"run_type", "iteration"},
                {"repetitions", rounds.size()},
                {"repetition_index", repetition++},
                {"threads", 1},
                {"iterations", steps * std::ssize(round.turns)},
                {"real_time", nanoseconds},
                {"cpu_time", nanoseconds},  // compare.py requires it, but it is not measured.
                {"time_unit", "ns"}};
    for (const Measure& measure : measures()) {
      if (measure.applies(round)) row[measure.name] = measure.of(round);
    }
    rows.push_back(row);
  }
}

}  // namespace

Documents to_google_benchmark(const std::vector<BenchmarkRun>& benchmark_runs) {
  Documents documents;
  for (const BenchmarkRun& benchmark_run : benchmark_runs) {
    for (const Samples& samples : benchmark_run.samples) {
      for (size_t side = 0; side < samples.sides.size(); ++side) {
        add_rows(name_of(benchmark_run, samples.benchmark), samples.sides[side], samples.steps,
                 rows_for(benchmark_run.labels()[side], documents));
      }
    }
  }
  return documents;
}

}  // namespace torchrepro
