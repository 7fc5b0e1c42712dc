#include "execute/cell_launch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gpu/gpus.hpp"
#include "host/locations.hpp"
#include "host/machine.hpp"
#include "plan/nodes.hpp"
#include "util/contains.hpp"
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
          .time_used = attempt.time_used,
          .cut_short = attempt.cut_short};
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

}  // namespace

CellLaunch::CellLaunch(const Cell& cell, const Attempt& attempt, const ExecutorSettings& settings,
                       const Placement& placement)
    : cell_(cell),
      node_(placement.node),
      timeouts_(timeouts_for(cell, attempt, settings)),
      capture_options_{.infers_failure = !cell.target->traits.is_isolated,
                       .keeps_output = settings.keeps_output},
      log_folder_(empty_log_folder(cell, attempt.name, settings.logs)),
      gpus_(attempt.gpus),
      kernels_(attempt.kernels),
      variables_(attempt.variables) {
  if (cell.gpus != nullptr && gpus_.empty()) {
    const int count = ranks_on_node(cell.ranks, cell.nodes, node_).count;
    gpus_ = lease_.emplace(*cell.gpus, count, cache_folder() / "locks").devices();
  }
  if (attempt.warm != nullptr) {
    if (kernels_ == nullptr && cell.environment().managed && cell.target->traits.is_isolated)
      kernels_ = &any_free_kernels_.emplace(cell.environment());
    start_ = std::bind_front(&WarmInterpreter::fork, attempt.warm);
  }
  launcher_ = launcher_for(
      {.cell = cell,
       .program = attempt.build != nullptr ? attempt.build->executable : cell.target->source,
       .passed_on = settings.passed_on,
       .scratch = scratch_.path(),
       .kernels = kernels_ != nullptr ? kernels_->path() : fs::path(),
       .placement = placement});
  set_all(variables_, select_tests(cell.target->tests, scratch_.path()));
  if (!gpus_.empty()) variables_["CUDA_VISIBLE_DEVICES"] = join(ids_of(gpus_), ",");
}

Command CellLaunch::command_of(int rank, int port) const {
  Command command = launcher_->rank_command(rank, port);
  set_all(command.variables, variables_);
  return command;
}

std::string CellLaunch::variable_of_ranks(const std::string& name) const {
  return command_of(0, 0).variables[name];
}

void CellLaunch::describe(Execution& execution) const {
  static_cast<void>(command_of(0, 0));  // A program that does not exist has no logs or command.
  for (int rank = 0; rank < cell_.ranks; ++rank)
    execution.logs.push_back(rank_log(log_folder_, rank));
  execution.repro_command = redacted(launcher_->repro_command());
}

LocalRanks& CellLaunch::start(int port) {
  const RankBlock own = ranks_on_node(cell_.ranks, cell_.nodes, node_);
  std::vector<Command> commands;
  commands.reserve(own.count);
  for (int rank = own.first; rank < own.first + own.count; ++rank)
    commands.push_back(command_of(rank, port));
  return ranks_.emplace(commands, own.first, log_folder_, capture_options_, start_);
}

void CellLaunch::add_machine_facts(Observation& observation, bool has_failed) const {
  // A failure may come from a GPU that is faulty, or that another program has filled.
  append(observation.gpus, lease_ && has_failed ? with_memory_use(gpus_) : gpus_);
  record_machine_problems(
      cell_, {scratch_.path(), kernels_ != nullptr ? kernels_->path() : log_folder_}, observation);
  if (kernels_ != nullptr && ended_cleanly(observation)) kernels_->keep();
}

}  // namespace torchrepro
