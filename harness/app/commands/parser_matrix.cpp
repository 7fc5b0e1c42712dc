#include "commands/parser_parts.hpp"
#include "config.hpp"

namespace torchrepro::cli {
namespace {

void add_executor(CLI::App& command, RunOptions& options) {
  command.add_option("--executor", options.executor, "Where cells run: local or slurm")
      ->check(CLI::IsMember({"local", "slurm"}).description(""))
      ->type_name("NAME");
  SlurmOptions& slurm = options.slurm;
  command.add_option("--partition", slurm.partition, "With slurm: the partition")
      ->type_name("NAME");
  command.add_option("--account", slurm.account, "With slurm: the account")->type_name("NAME");
  command.add_option("--time", slurm.time_limit, "With slurm: each task's limit, such as 30:00")
      ->type_name("LIMIT");
  add_list(command, "--sbatch", slurm.more,
           "With slurm: one more option, as in --sbatch=--mem=16G; may be repeated")
      ->type_name("OPTION");
  add_cuda(command, options.cuda,
           "With slurm: the CUDA version of the nodes' driver, to install before submitting");
  command.add_option("--task", options.task)->group("");
}

}  // namespace

void add_run(CLI::App& app, RunOptions& options, Action& action) {
  CLI::App& command =
      *app.add_subcommand("run", "Run cases, scripts or a command on torch versions");
  command.add_option("target", options.targets, std::string(kTargetHelp) + kWithoutATarget)
      ->type_name("");
  add_groups(command, options.groups, "default, or all of a target");
  add_list(
      command, "--torch", options.torch,
      std::string(kTorchHelp) + " (default: torchrepro.toml's, or " + config::kDefaultTorch + ")");
  add_list(command, "--ranks", options.ranks,
           "CPU rank counts (default: each case's own, on the CPU and on the GPUs that there are)");
  add_list(command, "--gpus", options.gpus, "GPU counts, for cells on CUDA with a rank on each");
  command.add_flag("--require-gpus", options.require_gpus,
                   "Make it an error, and no skip, for a cell to lack its GPUs");
  add_list(command, "--variant", options.variants, "Variants to run (default: all)");
  add_pace_options(command, options);
  command.add_flag("--require-checks", options.require_checks,
                   "Make it an error for a cell to pass without a check");
  add_target_options(command, options);
  add_junit(command, options.junit);
  add_optional(command, "--shard", options.shard,
               "Run only this part, for `merge`; I counts from 1")
      ->type_name("I/N");
  add_executor(command, options);
  command.add_flag("--git-bisect", options.git_bisect, "Exit as `git bisect run` needs");
  add_optional(command, "--match", options.match, "With it: the failure that makes a commit bad")
      ->type_name("REGEX");
  command.add_flag("--find-fix", options.find_fix,
                   "With it: the failure is old, and a pass is new");
  add_examples(
      command,
      {"run strict_zip --torch 2.14 --ranks 2", "run --group regressions,libtorch --torch all",
       "run --gpus 1,2,4 --torch all --executor slurm --partition gpu", "run repro.py --torch all",
       "run --torch 2.8,2.14 --with pytest -- pytest tests/test_x.py"});
  act_in_project(command, options, run, action);
}

void add_merge(CLI::App& app, MergeOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand("merge", "Put the shards of a run together");
  command.add_option("files", options.files, "What each `run --shard I/N --json FILE` wrote")
      ->type_name("")
      ->required();
  add_json(command, options.json);
  add_junit(command, options.junit);
  add_examples(command, {"merge shard-*.json --junit junit.xml"});
  command.callback([&] { action = [&] { return merge(options); }; });
}

void add_doctor(CLI::App& app, DoctorOptions& options, Action& action) {
  CLI::App& command =
      *app.add_subcommand("doctor", "Check the compilers, installers, disks, driver and GPUs");
  CLI::Option* gpus =
      add_list(command, "--gpus", options.gpus,
               "Require the largest of these counts, and an all-reduce over them (default: check "
               "whatever GPUs there are)");
  command.add_flag("--cpu", options.cpu_only, "Leave the driver and the GPUs out")->excludes(gpus);
  add_json(command, options.json);
  add_examples(command, {"doctor", "doctor --gpus 4"});
  command.callback([&] { action = [&] { return doctor(options); }; });
}

void add_resources(CLI::App& app, std::string& destination, Action& action) {
  CLI::App& command =
      *app.add_subcommand("resources", "Write this machine's GPUs as a resource file for CTest");
  command.add_option("file", destination, "Default: standard output")->type_name("");
  add_examples(command, {"resources gpus.json"});
  command.callback([&] { action = [&] { return resources(destination); }; });
}

}  // namespace torchrepro::cli
