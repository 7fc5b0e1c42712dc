#include "slurm/client.hpp"

#include <fmt/format.h>

#include "host/find_program.hpp"
#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

std::string run_slurm_command(const Strings& arguments, const std::string& purpose,
                              const Variables& more = {}) {
  constexpr double kTimeoutSeconds = 300;
  // A user's defaults for these commands could hide our jobs, or make sbatch wait for them.
  static const Pattern preference("^(SQUEUE_|SINFO_|SACCT_|SCANCEL_|SBATCH_WAIT$)");
  if (!find_program(arguments.front()))
    throw Error(fmt::format("cannot {}: Slurm's {} is not on PATH", purpose, arguments.front()));
  Command command{.arguments = arguments};
  std::erase_if(command.variables,
                [](const auto& entry) { return preference.found_in(entry.first); });
  set_all(command.variables, more);
  return output_of(command, purpose, kTimeoutSeconds);
}

void add_option(Strings& arguments, const char* name, const std::string& value) {
  if (!value.empty()) arguments.push_back(fmt::format("--{}={}", name, value));
}

}  // namespace

std::string submit_array(const ArrayRequest& request, const SlurmOptions& options) {
  static const Pattern number(R"((?m)^(\d+)(;.*)?$)");
  Strings arguments = {"sbatch", "--nodes=1", "--ntasks=1", "--export=ALL"};
  add_option(arguments, "cpus-per-task", std::to_string(request.cores));
  if (request.gpus > 0) add_option(arguments, "gres", fmt::format("gpu:{}", request.gpus));
  add_option(arguments, "partition", options.partition);
  add_option(arguments, "account", options.account);
  add_option(arguments, "time", options.time_limit);
  append(arguments, options.more);
  // These options come last, because the monitor depends on them. The harness does its own retries,
  // so that it can limit them.
  append(arguments, {"--parsable", "--no-requeue"});
  add_option(arguments, "job-name", request.name);
  add_option(arguments, "chdir", fs::current_path());
  add_option(arguments, "output", replace_all(request.output, "%", "%%") + "%a.out");
  add_option(
      arguments, "array",
      fmt::format("0-{}{}", request.tasks - 1,
                  options.max_running_tasks ? fmt::format("%{}", *options.max_running_tasks) : ""));
  arguments.push_back(request.script);

  const Uninterrupted uninterrupted;
  const std::string answer = run_slurm_command(arguments, "submit to Slurm", request.variables);
  const std::optional<Strings> found = number.groups_in(answer);
  if (!found) throw Error("sbatch gave no job number: " + first_line(answer));
  return found->front();
}

TaskStates queued_states(const Strings& names) {
  return read_states(run_slurm_command({"squeue", "--noheader", "--all", "--array", "--states=all",
                                        "--name=" + join(names, ","), "--format=%j|%F_%K|%T|%r"},
                                       "follow the jobs"));
}

TaskStates accounted_states(const Strings& jobs) {
  try {
    return read_states(
        run_slurm_command({"sacct", "--noheader", "--allocations", "--parsable2",
                           "--jobs=" + join(jobs, ","), "--format=JobName,JobID,State,Reason"},
                          "read the accounting"));
  } catch (const Error&) {
    throw_if_interrupted();
    return {};
  }
}

void cancel_arrays(const Strings& names) {
  const Uninterrupted uninterrupted;
  for (const std::string& name : names)
    run_slurm_command({"scancel", "--name=" + name}, "cancel " + name);
}

int most_gpus_on_a_node(const SlurmOptions& options) {
  Strings arguments = {"sinfo", "--noheader", "--exact", "--format=%G"};
  const std::string partition =
      options.partition.empty() ? variable("SBATCH_PARTITION") : options.partition;
  add_option(arguments, "partition", partition);
  const std::string listing = run_slurm_command(arguments, "count Slurm's GPUs");
  // Without this check, a mistyped partition would seem to have no GPUs, and every cell would be
  // skipped.
  if (trim(listing).empty()) throw Error("Slurm has no nodes in the partition " + partition);
  return most_gpus_in(listing);
}

}  // namespace torchrepro
