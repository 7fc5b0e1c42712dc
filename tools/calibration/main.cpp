// Counts how often `bench` is wrong on work whose true ratio is known. The results are in
// docs/guide/benchmarks.md#calibration.
//
//   calibration FOLDER COUNT [TRIAL...]

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "bench/comparability.hpp"
#include "calibration/other_rules.hpp"
#include "config.hpp"
#include "host/file_hash.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "process/command.hpp"
#include "reporters/style.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"

namespace torchrepro {
namespace {

struct Trial {
  std::string name;
  bool is_slower = false;
  bool is_busy = false;
  bool has_two_installs = false;  // Otherwise the sides are two variants on one install.
};

fs::path work_folder() { return fs::path(config::kRoot) / "tools/calibration/work"; }

// Names the folder of results, so that those of another build or machine are never resumed.
std::string stamp() {
  return fingerprint({machine_fingerprint(),
                      hash_file_contents({beside_the_harness("torchrepro"),
                                          fixtures_folder() / "python", work_folder()})})
      .substr(0, 12);
}

// Simulates a noisy neighbour, which uses a core and evicts the shared CPU caches.
void keep_busy(const std::stop_token& stop) {
  std::vector<unsigned> block(16U << 20U);
  while (!stop.stop_requested()) {
    for (size_t i = 16; i < block.size(); i += 16) block[i] = (block[i - 16] * 1664525U) + 1;
  }
}

std::string newest_torch() { return split(config::kDefaultTorch, ',').back(); }

// Holds two copies of an install. They share no file, and so no page of memory, as two versions do.
class TwoInstalls {
 public:
  TwoInstalls() {
    Command where{.arguments = {beside_the_harness("torchrepro"), "run", "--no-project", "--torch",
                                newest_torch(), "--json", "-", "--", "python", "-c",
                                "import torch"}};
    where.variables["TORCHREPRO_RESULTS"] = folder_.path() / "results";
    const Json cell = Json::parse(output_of(where, "install torch")).at("cells").at(0);
    for (const fs::path& copy : {first(), second()})
      output_of({.arguments = {"cp", "-a", cell.at("env").at("path"), copy}}, "copy torch");
    sync();  // Writing the copies out would disturb the first comparisons.
  }

  [[nodiscard]] fs::path first() const { return folder_.path() / "a"; }
  [[nodiscard]] fs::path second() const { return folder_.path() / "b"; }

 private:
  TempFolder folder_;
};

Strings sides_for(const Trial& trial, const std::string& kind) {
  if (!trial.has_two_installs) {
    return {work_folder(),
            "--budget",
            "28",
            "--torch",
            newest_torch(),
            "--compare",
            kind + "," + kind + (trial.is_slower ? "_slower" : "")};
  }
  static const TwoInstalls installs;
  Strings words = {"--no-project", "--torch",
                   installs.first().string() + "," + installs.second().string()};
  if (trial.is_slower) append(words, {"--env", "SLOWER_IN=" + installs.second().string()});
  if (kind == "training") {
    words.push_back(work_folder() / "train.py");
  } else {
    append(words, {work_folder(), "--variant", kind});
  }
  return words;
}

// Runs one comparison and saves it, or reads it back if an earlier calibration has saved it.
Json comparison(const Trial& trial, int number, const fs::path& folder) {
  const fs::path file = folder / fmt::format("{}-{:03}.json", trial.name, number);
  if (fs::exists(file)) return Json::parse(read_file(file));

  const bool is_training = trial.has_two_installs && number % 5 == 4;
  const std::string kind =
      is_training ? "training" : Strings{"python", "compute", "memory"}[number % 3];
  Command command{.arguments = {beside_the_harness("torchrepro"), "bench", "--json", "-"}};
  append(command.arguments, sides_for(trial, kind));
  const TempFolder results;
  command.variables["TORCHREPRO_RESULTS"] = results.path();
  std::jthread neighbour;
  if (trial.is_busy) neighbour = std::jthread(keep_busy);
  const double began = monotonic_seconds();
  const Captured captured = capture(command);
  if (captured.status.signal != 0 || !contains(std::vector{0, 1, 4}, captured.status.code))
    throw Error("bench " + captured.describe_failure());
  Json json = Json::parse(captured.output).at("comparisons").at(0);
  json["wall_seconds"] = monotonic_seconds() - began;
  write_file(file, dump_line(json));
  fmt::print(stderr, "{} {} ({}): {:.3f}, {}, {} rounds, {:.0f} s\n", trial.name, number, kind,
             json.at("ratio").get<double>(), json.at("verdict").get<std::string>(),
             json.at("rounds").get<int>(), json.at("wall_seconds").get<double>());
  return json;
}

Numbers times_of(const Json& side) {
  Numbers times;
  for (const Json& round : side.at("rounds")) append(times, round.at("turns").get<Numbers>());
  return times;
}

// A slowdown counts only if it is found in the step time, and between variants within 30 seconds.
// On equal work, a change in any measure counts as a false alarm.
bool bench_reports_change(const Trial& trial, const Json& json) {
  const bool is_in_time = trial.has_two_installs || json.at("wall_seconds") <= 30;
  if (trial.is_slower) return json.at("verdict") == "slower" && is_in_time;
  const Json& all = json.at("measures");
  return std::any_of(all.begin(), all.end(), [](const Json& measure) {
    const Json& verdict = measure.at("verdict");
    return !verdict.is_null() && verdict != "same" && verdict != "inconclusive";
  });
}

Strings column_of(const Trial& trial, const std::vector<Json>& comparisons) {
  std::vector<int> counts(6);
  Numbers seconds;
  for (const Json& json : comparisons) {
    const Numbers first = times_of(json.at("sides").at(0));
    const Numbers second = times_of(json.at("sides").at(1));
    const auto reports_change = [&trial](Change change) {
      return trial.is_slower ? change == Change::kUp : change != Change::kSame;
    };
    for (size_t row = 0;
         const bool counted :
         {bench_reports_change(trial, json), reports_change(by_threshold(first, second, 1.07)),
          reports_change(by_asv(first, second, 1.1)), reports_change(by_asv(first, second, 1.03)),
          json.at("verdict") == "same", json.at("verdict") == "inconclusive"}) {
      counts[row++] += counted ? 1 : 0;
    }
    seconds.push_back(json.at("wall_seconds"));
  }
  Strings column = {trial.name + (trial.is_slower ? ": found" : ": alarms"),
                    std::to_string(comparisons.size())};
  for (const int count : counts) column.push_back(std::to_string(count));
  column.push_back(fmt::format("{:.0f}, {:.0f}", median(seconds), std::ranges::max(seconds)));
  return column;
}

void calibrate(const Strings& arguments) {
  const std::vector<Trial> trials = {
      {.name = "idle"},
      {.name = "slower", .is_slower = true},
      {.name = "busy", .is_busy = true},
      {.name = "versions-idle", .has_two_installs = true},
      {.name = "versions-busy", .is_busy = true, .has_two_installs = true},
      {.name = "versions-slower", .is_slower = true, .has_two_installs = true},
      {.name = "versions-slower-busy",
       .is_slower = true,
       .is_busy = true,
       .has_two_installs = true}};
  const Strings wanted(arguments.begin() + 2, arguments.end());
  const fs::path folder = fs::path(arguments[0]) / stamp();
  Strings known;
  for (const Trial& trial : trials) known.push_back(trial.name);
  for (const std::string& name : wanted) {
    if (!contains(known, name)) throw UsageError("no trial " + name + suggestion(name, known));
  }
  std::map<std::string, std::vector<Json>> done;
  // The trials take turns, so that they are equally far along whenever the program is stopped.
  for (int number = 0; number < std::stoi(arguments[1]); ++number) {
    for (const Trial& trial : trials) {
      if (wanted.empty() || contains(wanted, trial.name))
        done[trial.name].push_back(comparison(trial, number, folder));
    }
  }
  std::vector<Strings> rows = {{""},
                               {"comparisons"},
                               {"bench"},
                               {"a flat 7%"},
                               {"asv, factor 1.1"},
                               {"asv, factor 1.03"},
                               {"bench said same"},
                               {"bench said inconclusive"},
                               {"seconds: median, most"}};
  for (const Trial& trial : trials) {
    if (!done.contains(trial.name)) continue;
    for (size_t row = 0; const std::string& entry : column_of(trial, done[trial.name]))
      rows[row++].push_back(entry);
  }
  fmt::print("{}", align(rows));
}

}  // namespace
}  // namespace torchrepro

int main(int argc, char** argv) {
  try {
    torchrepro::watch_for_interrupts();
    if (argc < 3) throw torchrepro::UsageError("usage: calibration FOLDER COUNT [TRIAL...]");
    torchrepro::calibrate({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "calibration: %s\n", problem.what());
    return 1;
  }
}
