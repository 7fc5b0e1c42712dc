#include <fmt/format.h>

#include <algorithm>

#include "execute/executor.hpp"
#include "execute/launcher.hpp"
#include "execute/port.hpp"
#include "execute/ranks.hpp"
#include "gpu/lease.hpp"
#include "host/locations.hpp"
#include "host/machine.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"
#include "util/secrets.hpp"

namespace torchrepro {
namespace {

fs::path empty_log_folder(const Cell& cell, const std::string& attempt, const fs::path& logs) {
  static const Pattern unfit(R"([^\w.-]+)");
  const Case& target = *cell.target;
  // The name of a plain target may be a whole command.
  const std::string name = target.traits.has_manifest
                               ? target.name
                               : unfit.replace_in(target.name, "_").substr(0, 60) + "-" +
                                     fingerprint({target.name}).substr(0, 4);
  const std::string variant =
      (cell.variant->name.empty() ? "plain" : cell.variant->name) + cell.variant->log_suffix;
  fs::path folder = logs / name /
                    fmt::format("{}.{}.{}{}{}", variant, cell.environment().facts.id, cell.device(),
                                cell.ranks, attempt.empty() ? "" : "." + attempt);
  fs::remove_all(folder);  // A deleted store may have left logs under the same run number.
  make_folders(folder);
  return folder;
}

Timeouts timeouts_for(const Cell& cell, const Attempt& attempt, const ExecutorSettings& settings) {
  // A documented wrong result is green only if no rank goes on to fail in another way.
  const bool expects_wrong_result = std::any_of(
      cell.expected.begin(), cell.expected.end(),
      [](const FailurePattern& each) { return std::holds_alternative<FailsCheck>(each); });
  return {.timeout = settings.timeout.value_or(cell.target->timeout) + attempt.extra_seconds,
          .waits_for_every_check = expects_wrong_result,
          .is_for_each_test = !cell.target->traits.has_manifest,
          .time_used = attempt.time_used};
}

// Records machine problems, such as a full disk, so that they are not blamed on torch.
void record_machine_problems(const Cell& cell, const std::vector<fs::path>& written_to,
                             Observation& observation) {
  for (const fs::path& folder : written_to) {
    if (is_disk_full(folder)) observation.full_disk = folder.parent_path();
  }
  for (const fs::path& path : {cell.environment().torch_folder, written_to.front().parent_path(),
                               fs::path(cpp_compiler())}) {
    if (path.string().find_first_of(" \t'\"") != std::string::npos)
      observation.path_unfit_for_inductor = path;
  }
}

bool ended_cleanly(const Observation& observation) {
  return observation.full_disk.empty() &&
         std::all_of(observation.ranks.begin(), observation.ranks.end(),
                     [](const RankReport& rank) {
                       return rank.process.exit && rank.process.exit->signal == 0 &&
                              !rank.process.left_processes && !rank.process.memory_ran_out;
                     });
}

// Returns the variable through which pytest and unittest learn which tests to run.
Variables select_tests(const TestSelection& tests, const fs::path& scratch) {
  if (tests.changes_nothing()) return {};
  const fs::path file = scratch / "tests.json";
  write_file(file, dump_line({{"only", tests.only},
                              {"done", tests.done},
                              {"known", tests.known},
                              {"runs_all", tests.runs_all}}));
  return {{"TORCHREPRO_TESTS", file}};
}

std::unique_ptr<Launcher> launcher_for(LaunchSettings launch) {
  if (launch.cell.target->traits.is_isolated)
    return std::make_unique<CaseLauncher>(std::move(launch));
  return std::make_unique<PlainLauncher>(std::move(launch));
}

void run_cell(const Cell& cell, const Attempt& attempt, const ExecutorSettings& settings,
              Execution& execution) {
  throw_if_interrupted();
  if (attempt.build != nullptr && attempt.build->failure) {
    execution = {.observation = {.build_failure = attempt.build->failure},
                 .repro_command = attempt.build->command};
    return;
  }
  const fs::path folder = empty_log_folder(cell, attempt.name, settings.logs);
  const fs::path program =
      attempt.build != nullptr ? attempt.build->executable : cell.target->source;

  std::optional<GpuLease> lease;
  const std::vector<Gpu> gpus =
      cell.gpus == nullptr || !attempt.gpus.empty()
          ? attempt.gpus
          : lease.emplace(*cell.gpus, cell.ranks, cache_folder() / "locks").devices();
  const TempFolder scratch;
  const ReservedPort port;
  std::optional<KernelFolder> any_free;
  const KernelFolder* kernels = attempt.kernels;
  Starter start;
  if (attempt.warm != nullptr) {
    if (kernels == nullptr && cell.environment().managed && cell.target->traits.is_isolated)
      kernels = &any_free.emplace(cell.environment());
    start = std::bind_front(&WarmInterpreter::fork, attempt.warm);
  }

  const auto launcher =
      launcher_for({.cell = cell,
                    .program = program,
                    .passed_on = settings.passed_on,
                    .scratch = scratch.path(),
                    .kernels = kernels != nullptr ? kernels->path() : fs::path()});
  const Variables selection = select_tests(cell.target->tests, scratch.path());
  std::vector<Command> commands;
  for (int rank = 0; rank < cell.ranks; ++rank) {
    commands.push_back(launcher->rank_command(rank, port.number()));
    set_all(commands.back().variables, attempt.variables);
    set_all(commands.back().variables, selection);
    if (!gpus.empty()) commands.back().variables["CUDA_VISIBLE_DEVICES"] = join(ids_of(gpus), ",");
    execution.logs.push_back(rank_log(folder, rank));
  }
  execution.repro_command = redacted(launcher->repro_command());
  const CaptureOptions capture = {.infers_failure = !cell.target->traits.is_isolated,
                                  .keeps_output = settings.keeps_output};
  execution.observation =
      run_ranks(commands, folder, timeouts_for(cell, attempt, settings), capture, start);
  execution.observation.gpus = gpus;
  record_machine_problems(cell, {scratch.path(), kernels != nullptr ? kernels->path() : folder},
                          execution.observation);
  if (kernels != nullptr && ended_cleanly(execution.observation)) kernels->keep();
}

}  // namespace

CppBuild LocalExecutor::build(const Cell& cell, Status& status, Optimised optimised) {
  return build_cpp(cell, status, optimised);
}

std::shared_ptr<const WarmInterpreter> LocalExecutor::warm_up(const Cell& cell,
                                                              const Variables& passed_on) {
  return start_warm_interpreter(cell, passed_on);
}

Execution LocalExecutor::execute(const Cell& cell, const Attempt& attempt,
                                 const ExecutorSettings& settings) {
  Execution execution;
  try {
    run_cell(cell, attempt, settings, execution);
  } catch (const ChildLost& problem) {
    execution.observation.error = std::string("a rank was lost: ") + problem.what();
    execution.was_lost = true;
  } catch (const std::exception& problem) {
    execution.observation.error = problem.what();
  }
  return execution;
}

}  // namespace torchrepro
