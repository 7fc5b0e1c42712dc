#include "commands/run_setup.hpp"

#include <algorithm>

#include "envs/parse_request.hpp"
#include "host/machine.hpp"
#include "store/shards.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

void check_options(const RunOptions& options) {
  const auto refuse = [](bool is_wrong, const char* why) {
    if (is_wrong) throw UsageError(why);
  };
  const SlurmOptions& slurm = options.slurm;
  const bool is_local = options.executor == "local";
  refuse(!options.git_bisect && (options.match || options.find_fix),
         "--match and --find-fix need --git-bisect");
  refuse(options.require_gpus && options.gpus.empty(), "--require-gpus needs --gpus");
  refuse(is_local && !(slurm.partition + slurm.account + slurm.time_limit + options.cuda +
                       join(slurm.more, ""))
                          .empty(),
         "--partition, --account, --time, --sbatch and --cuda need --executor slurm");
  refuse(!is_local && options.reuse,
         "--reuse is not for Slurm, whose tasks see no store; the same command reattaches");
  refuse(options.git_bisect && (!is_local || options.shard),
         "--git-bisect runs one cell, here: leave out --executor and --shard");
  refuse(!is_local && options.shard,
         "--executor slurm divides the cells itself; leave out --shard");
  refuse(options.git_bisect && !options.ranks.empty() && !options.gpus.empty(),
         "--git-bisect runs one cell: give --ranks or --gpus");
  for (const std::string& option : slurm.more)
    refuse(!option.starts_with('-'),
           "--sbatch takes one of sbatch's options, as in --sbatch=--mem=16G");
  driver_of(options.cuda);
  check_timeout(options.timeout);
  if (options.shard) Shard::parse(*options.shard);
  if (options.task.empty()) require_deliverable(options.json, options.junit);
}

// Only their number is known here, and the driver if the user gives it.
GpuSet gpus_of_the_cluster(const RunOptions& options) {
  GpuSet gpus{.driver = driver_of(options.cuda), .limit = "on any one node"};
  gpus.devices.resize(most_gpus_on_a_node(options.slurm));
  return gpus;
}

std::vector<int> all_counts_of(const RunOptions& options) {
  std::vector<int> counts = counts_of(options.ranks, "--ranks");
  for (const int count : counts_of(options.gpus, "--gpus")) add_once(counts, count);
  return counts;
}

}  // namespace

RunSetup::RunSetup(const RunOptions& options)
    : RunSetup(options, cases_of(options, all_counts_of(options))) {}

RunSetup::RunSetup(const RunOptions& options, std::vector<Case> chosen) : cases(std::move(chosen)) {
  const Strings variants = items_of(options.variants, "--variant");
  const std::vector<int> cpu_counts = counts_of(options.ranks, "--ranks");
  const std::vector<int> gpu_counts = counts_of(options.gpus, "--gpus");
  const std::vector<int> all_counts = all_counts_of(options);
  requests = parse_requests(options.torch);
  match_of(options);
  supply = supply_of(options);
  if (gpu_counts.empty() || !cpu_counts.empty())
    selections.push_back({.variants = variants, .ranks = cpu_counts});
  const std::vector<PreparedEnvironment> any_torch(requests.size());
  plan(cases, any_torch, {.variants = variants, .ranks = all_counts});  // for its complaints
  check_options(options);

  // A cluster's GPUs are asked for by name, and so are a shard's: every shard must plan the same.
  const bool is_submitting = options.executor == "slurm" && options.task.empty();
  const bool takes_what_there_is = all_counts.empty() && options.executor == "local" &&
                                   !options.shard && !options.git_bisect &&
                                   !std::ranges::all_of(cases, &Case::plain) &&
                                   !supply.passed_on.contains("CUDA_VISIBLE_DEVICES");
  if (!gpu_counts.empty() || takes_what_there_is) {
    gpus = is_submitting ? gpus_of_the_cluster(options) : gpus_for(supply);
    gpus.required = options.require_gpus;
    supply.gpus = &gpus;
    supply.only_for_gpus = selections.empty();
    if (!gpu_counts.empty() || gpus.count() > 0)
      selections.push_back({.variants = variants, .ranks = gpu_counts, .gpus = &gpus});
  }
  if (options.git_bisect) {
    // A commit must not be skipped for want of a GPU.
    gpus.required = true;
    prepare_for_git(cases, requests, selections.front());
  }
  needs_versions_ = options.shard ||
                    std::any_of(selections.begin(), selections.end(), [&](const Selection& each) {
                      return std::ranges::any_of(plan(cases, any_torch, each), &Cell::runs);
                    });
  settings = {.executor = {.timeout = options.timeout, .passed_on = supply.passed_on},
              .judge_options = {.require_checks = options.require_checks},
              .cores = options.jobs.value_or(usable_cores()),
              .gpus = gpus.count(),
              .plain_cells_overlap = options.jobs.has_value(),
              .fresh = options.fresh || options.git_bisect,
              .reuse = options.reuse,
              .repeat = options.repeat};
}

std::vector<ResolvedTorch> RunSetup::columns(EnvironmentManager& manager) const {
  return needs_versions_ ? manager.choose(requests) : as_asked(requests);
}

}  // namespace torchrepro::cli
