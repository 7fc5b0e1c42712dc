#include "bench/whole_process.hpp"

#include <algorithm>
#include <numeric>

namespace torchrepro {

std::optional<std::vector<std::vector<Json>>> run_whole_processes(Sides& sides,
                                                                  Variables variables) {
  const TempFolder scratch;
  const fs::path file = scratch.path() / "usage";
  variables["TORCHREPRO_USAGE"] = file;
  sides.begin_round(std::move(variables));
  std::vector<size_t> order(sides.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), sides.random());
  std::vector<std::vector<Json>> reports(sides.size());
  for (const size_t side : order) {
    write_file(file, "");
    sides.run_alone(side, [] { return ""; });
    for (const std::string& line : lines_of(read_file(file))) {
      // A process that was killed may have left half a line.
      if (Json report = Json::parse(line, nullptr, false); report.is_object())
        reports[side].push_back(std::move(report));
    }
  }
  if (sides.failed_side()) return std::nullopt;
  return reports;
}

std::optional<Rounds> time_whole_processes(Sides& sides) {
  const auto reports = run_whole_processes(sides, {});
  if (!reports) return std::nullopt;
  Rounds rounds;
  for (size_t side = 0; side < sides.size(); ++side) {
    const auto largest = [&](const char* key) {
      double most = 0;
      for (const Json& report : (*reports)[side]) most = std::max(most, report.value(key, 0.0));
      return most;
    };
    const Result& result = sides.results()[side];
    rounds.push_back({.turns = {result.usage.seconds},
                      .compile_seconds = largest("compile_seconds"),
                      .compiles = largest("compiles"),
                      .recompiles = largest("recompiles"),
                      .peak = result.usage.peak_bytes / result.key.ranks,
                      .startup_seconds = largest("startup"),
                      .is_whole_process = true});
  }
  return rounds;
}

}  // namespace torchrepro
