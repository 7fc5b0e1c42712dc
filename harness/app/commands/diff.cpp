// `torchrepro diff` names the torch calls that compute something else on another version or device.

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "diff/bisect_calls.hpp"
#include "envs/parse_request.hpp"
#include "host/machine.hpp"
#include "options/project_defaults.hpp"
#include "options/python_project_options.hpp"
#include "options/values.hpp"
#include "reporters/diff_report.hpp"
#include "reporters/progress_reporter.hpp"

namespace torchrepro::cli {
namespace {

struct DiffOptions {
  TargetOptions target;
  Strings devices;
  int ranks = 0;
  int gpus = 0;
  std::string variant;
  std::string test;
  int steps = 0;
  int max_megabytes = 1000;
  bool bisect = false;
  Strings bisect_torch;
  std::string json;
};

DiffSettings diff_settings_of(const DiffOptions& options) {
  const Strings versions = items_of(options.target.torch, "--torch");
  Strings devices = items_of(options.devices, "--devices");
  std::ranges::sort(devices);
  if (!devices.empty() && devices != Strings{"cpu", "cuda"})
    throw UsageError("--devices takes cpu,cuda");
  if (versions.size() != (devices.empty() ? 2 : 1)) {
    throw UsageError(
        "name two versions, as in --torch 2.13,2.14, or one version and --devices cpu,cuda");
  }
  DiffSettings settings{.first = one_torch_of("--torch", versions.front()),
                        .steps = options.steps,
                        .most_bytes = int64_t{options.max_megabytes} * 1'000'000};
  if (devices.empty()) settings.second = one_torch_of("--torch", versions.back());
  if (options.ranks + options.gpus != 0)
    settings.selection.ranks.push_back(options.ranks + options.gpus);
  if (!options.variant.empty()) settings.selection.variants = {options.variant};
  return settings;
}

Case program_to_diff(const DiffOptions& options, Selection& selection) {
  if (options.target.targets.empty() && !options.target.command)
    throw UsageError("name a script, a case, or -- COMMAND to compare");
  std::vector<Case> cases = cases_of(options.target, selection.ranks);
  if (cases.size() != 1) throw UsageError("`diff` takes one script, case or command");
  selection = one_cell_of(cases, selection);
  Case& program = cases.front();
  if (program.language == Language::kCpp)
    throw UsageError("`diff` records the calls that Python makes, so it cannot take C++");
  if (!options.test.empty() && program.traits.has_manifest)
    throw UsageError("--test is for a script or a command that runs pytest or unittest");
  if (!options.test.empty()) program.tests.only = {options.test};
  program.tests.runs_all = !program.traits.has_manifest;
  return program;
}

std::string repeating_diff(const DiffOptions& options) {
  Strings own;
  for (const auto& [flag, number] : {std::pair("--ranks", options.ranks),
                                     {"--gpus", options.gpus},
                                     {"--steps", options.steps}}) {
    if (number != 0) append(own, {flag, std::to_string(number)});
  }
  if (!options.devices.empty()) append(own, {"--devices", "cpu,cuda"});
  if (!options.variant.empty()) append(own, {"--variant", options.variant});
  if (!options.test.empty()) append(own, {"--test", options.test});
  return command_line("diff", options.target, own);
}

std::string script_bisection(const DiffSettings& settings, const CallDifference& difference) {
  if (!settings.second) return "";
  Strings own = {"--good", settings.first.text, "--bad", settings.second->text};
  if (difference.evidence.sample.ends_with(".first")) std::swap(own[1], own[3]);
  if (settings.selection.gpus || difference.ranks > 0) {
    append(own, {settings.selection.gpus ? "--gpus" : "--ranks",
                 std::to_string(std::max(difference.ranks, 1))});
  }
  return command_line("bisect", {.targets = {path_to_show(difference.script)}}, own);
}

int run_diff(const Project& project, DiffOptions options) {
  resolve_case_names(project, options.target.targets);
  DiffSettings settings = diff_settings_of(options);
  choose_python_project(options.target, !project.is_ignored);
  const Case program = program_to_diff(options, settings.selection);
  std::vector<TorchRequest> limits;
  if (!options.bisect_torch.empty()) limits = parse_requests(options.bisect_torch);
  EnvironmentSettings environments = environment_settings_of(options.target);
  require_writable(options.json);
  const int gpus_needed = settings.second ? options.gpus : 1;
  const GpuSet gpus = gpus_needed == 0 ? GpuSet() : local_gpus(environments);
  if (const std::string shortage = gpus.shortage(gpus_needed); !shortage.empty())
    throw Error("the comparison " + shortage);
  environments.only_for_gpus = gpus_needed != 0;
  if (gpus_needed != 0) settings.gpus = environments.gpus = share(gpus);
  if (options.gpus != 0) settings.selection.gpus = settings.gpus;

  ProgressReporter progress;
  for (const std::string& warning : warnings_about({program})) progress.note(warning);
  LocalRunner local(
      progress, environments,
      {.executor = {.timeout = options.target.timeout, .passed_on = environments.passed_on},
       .cores = usable_cores(),
       .gpus = gpus.count(),
       .fresh = true});
  const fs::path kept = results_folder() / "diffs" / std::to_string(local.runner.run_id());
  fs::remove_all(kept);  // A deleted store may have left scripts under the same run number.
  DiffFindings findings = diff_program(local, program, settings, kept, progress);
  if (options.bisect) bisect_calls(local, program, settings, limits, findings, progress);
  progress.clear();

  const Json json = diff_to_json(findings, repeating_diff(options));
  write_file(kept.string() + ".json", dump_document(json));
  write_json(options.json, json);
  const Terminal terminal({options.json});
  terminal.print(
      render_diff(findings, std::bind_front(script_bisection, settings), terminal.style()));
  return findings.exit_status();
}

}  // namespace

void add_diff_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<DiffOptions>();
  CLI::App& command = *app.add_subcommand(
      "diff", "Name the torch calls that compute something else on another version or on a GPU");
  command
      .add_option("target", options.target.targets,
                  "A .py or .ipynb file, a case, or -- COMMAND after all options")
      ->type_name("");
  add_list(command, "--torch", options.target.torch,
           "The two versions or paths to compare, the one that you trust first")
      ->type_name("A,B")
      ->required();
  CLI::Option* devices = add_list(command, "--devices", options.devices,
                                  "With cpu,cuda: compare the CPU with a GPU, on one version");
  CLI::Option* ranks = add_number(command, "--ranks", options.ranks, 1, kMaxRanks,
                                  "Start this many ranks, as torchrun would");
  add_number(command, "--gpus", options.gpus, 1, kMaxRanks,
             "Start this many ranks on CUDA, with one rank per GPU")
      ->excludes(ranks, devices);
  add_text(command, "--variant", "NAME", options.variant,
           "The case's variant to compare (default: broken)");
  add_text(command, "--test", "ID", options.test, "Run only this test of pytest or unittest");
  add_number(command, "--steps", options.steps, 1, 1'000'000'000,
             "Stop the program after this many steps of an optimiser");
  add_number(command, "--max-megabytes", options.max_megabytes, 1, 1'000'000,
             "Temporary disk space for the recorded calls (default: 1000)");
  CLI::Option* bisect =
      command.add_flag("--bisect", options.bisect, "Find the release at which each call changed")
          ->excludes(devices);
  add_list(command, "--bisect-torch", options.bisect_torch,
           "With --bisect: try only these versions (default: every release in between)")
      ->needs(bisect);
  add_target_options(command, invocation, options.target);
  add_json(command, options.json);
  add_examples(command, {"diff train.py --torch 2.13,2.14",
                         "diff --torch 2.7,2.14 --steps 5 --bisect -- python train.py --lr 0.1",
                         "diff train.py --torch 2.14 --devices cpu,cuda"});
  set_project_action(command, invocation, options, run_diff);
}

}  // namespace torchrepro::cli
