#include "execute/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "execute/cpp_build.hpp"
#include "execute/launch.hpp"
#include "execute/plain_launch.hpp"
#include "execute/port.hpp"
#include "execute/ranks.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/locations.hpp"
#include "util/parallel.hpp"

namespace torchrepro {
namespace {

struct Built {
  CppBuild build;
  std::string error;
};

using Builds = std::map<std::pair<const Case*, const Supplied*>, Built>;

Builds build_all(const std::vector<Cell>& cells, int cores, Status& status) {
  Builds builds;
  std::vector<Job> jobs;
  for (const Cell& cell : cells) {
    if (!cell.runs() || cell.owner->language != Language::kCpp) continue;
    const auto [entry, added] = builds.try_emplace({cell.owner, cell.torch});
    if (!added) continue;
    jobs.push_back({.work = [&cell, &status, built = &entry->second] {
      try {
        built->build = build_cpp(cell.owner->source, cell.environment(), status);
      } catch (const std::exception& problem) {
        built->error = problem.what();
      }
    }});
  }
  run_jobs(jobs, cores);
  return builds;
}

fs::path empty_log_folder(const Cell& cell, const fs::path& logs) {
  static const Pattern unfit(R"([^\w.-]+)");
  const Case& owner = *cell.owner;
  const std::string name = owner.plain ? unfit.replace_in(owner.name, "_").substr(0, 60) + "-" +
                                             fingerprint({owner.name}).substr(0, 4)
                                       : owner.name;
  fs::path folder = logs / name /
                    fmt::format("{}.{}.{}{}", owner.plain ? "plain" : cell.variant->name,
                                cell.environment().facts.id, cell.device, cell.ranks);
  fs::remove_all(folder);  // left by a run of the same number, from a store since deleted
  make_folders(folder);
  return folder;
}

Execution run_cell(const Cell& cell, const Builds& builds, const ExecutorSettings& settings) {
  throw_if_interrupted();
  const fs::path folder = empty_log_folder(cell, settings.logs);
  fs::path program = cell.owner->source;
  if (cell.owner->language == Language::kCpp) {
    const Built& built = builds.at({cell.owner, cell.torch});
    if (!built.error.empty()) throw Error(built.error);
    if (built.build.failure) {
      return {.observation = {.build_failure = built.build.failure},
              .plain_command = built.build.command};
    }
    program = built.build.executable;
  }

  const Launch launch(cell, program, settings.passed_on);
  const PlainLaunch by_hand(cell, program, settings.passed_on);
  const bool plain = cell.owner->plain;
  const TempFolder scratch;
  const ReservedPort port;
  Execution execution{.plain_command = plain ? by_hand.plain_command() : launch.plain_command()};
  std::vector<Command> commands;
  for (int rank = 0; rank < cell.ranks; ++rank) {
    commands.push_back(plain ? by_hand.rank_command(rank, port.number())
                             : launch.rank_command(rank, port.number(), scratch.path()));
    execution.logs.push_back(rank_log(folder, rank));
  }
  // A documented wrong result is green only if no rank goes on to fail in another way.
  const bool expects_wrong_result =
      std::any_of(cell.expected.begin(), cell.expected.end(),
                  [](const Signature& each) { return std::holds_alternative<FailsCheck>(each); });
  execution.observation = run_ranks(commands, folder,
                                    {.timeout = settings.timeout.value_or(cell.owner->timeout),
                                     .hears_every_check = expects_wrong_result},
                                    {.plain = plain, .keeps_output = settings.keeps_output});
  for (const fs::path& path :
       {cell.environment().torch_folder, scratch.path().parent_path(), fs::path(cpp_compiler())}) {
    if (path.string().find_first_of(" \t'\"") != std::string::npos)
      execution.observation.path_unfit_for_inductor = path;
  }
  return execution;
}

}  // namespace

void execute(const std::vector<Cell>& cells, const ExecutorSettings& settings, Status& status,
             const std::function<void(size_t, const Execution&)>& finished) {
  const Builds builds = build_all(cells, settings.cores, status);
  std::mutex one_at_a_time;
  std::vector<Job> jobs;
  for (size_t index = 0; index < cells.size(); ++index) {
    if (!cells[index].runs()) {
      finished(index, {});
      continue;
    }
    const auto work = [&, index] {
      Execution execution;
      try {
        execution = run_cell(cells[index], builds, settings);
      } catch (const std::exception& problem) {
        execution.observation.error = problem.what();
      }
      const std::scoped_lock lock(one_at_a_time);
      finished(index, execution);
    };
    const bool alone = cells[index].owner->plain && !settings.plain_cells_overlap;
    jobs.push_back({.cores = alone ? settings.cores : cells[index].ranks, .work = work});
  }
  // Wide cells first: narrow ones fill the gaps that are left, and not the other way round.
  std::stable_sort(jobs.begin(), jobs.end(),
                   [](const Job& a, const Job& b) { return a.cores > b.cores; });
  run_jobs(jobs, settings.cores);
}

}  // namespace torchrepro
