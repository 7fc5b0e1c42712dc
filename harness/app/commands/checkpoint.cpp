// `torchrepro checkpoint` says which versions of torch read which version's checkpoints.

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "catalog/plain_target.hpp"
#include "checkpoint/checkpoint_matrix.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/files.hpp"
#include "options/project_defaults.hpp"
#include "options/python_project_options.hpp"
#include "options/values.hpp"
#include "reporters/checkpoint_report.hpp"
#include "reporters/progress_reporter.hpp"

namespace torchrepro::cli {
namespace {

struct CheckpointOptions {
  TargetOptions target;
  SelectionOptions selection;
  ExecutionOptions execution;
  bool unpickle = false;
  std::optional<double> rtol;
  std::optional<double> atol;
  std::string json;
};

bool is_existing_checkpoint(const fs::path& path) {
  if (fs::is_directory(path)) return fs::exists(path / ".metadata");
  return fs::is_regular_file(path) && !is_plain_file(path) && path.filename() != "case.toml";
}

// The reader starts in the caller's folder, where a pickle finds the user's own classes.
Case reader_of_existing(const Project& project, CheckpointOptions& options) {
  if (options.target.targets.size() > 1 || options.target.command)
    throw UsageError("name one existing checkpoint at a time");
  if (!options.selection.ranks.empty() || !options.selection.variants.empty())
    throw UsageError("--ranks and --variant need a script or a case; one process loads a file");
  const fs::path path = absolute_path(options.target.targets.front());
  if (!options.json.empty() &&
      absolute_path(options.json).string().starts_with(path.string() + "/"))
    throw UsageError("--json would write into the checkpoint");
  require_not_an_input(options.json, {path});
  options.target.targets.clear();
  options.target.command = {"python", "-m", "torchrepro._read_checkpoint", path,
                            options.unpickle ? "unpickle" : "weights-only"};
  if (options.unpickle || !options.target.project.empty())
    choose_python_project(options.target, !project.is_ignored);
  if (options.target.python_project) options.target.python_project->with_tests = false;
  Case reader = cases_of(options.target, {}).front();
  reader.name = valid_utf8(path.filename().string());
  return reader;
}

std::vector<Case> two_sided_targets(const Project& project, CheckpointOptions& options) {
  if (options.unpickle)
    throw UsageError("--unpickle is for an existing checkpoint; a script loads in its own way");
  for (const std::string& target : options.target.targets) {
    if (!fs::exists(target) && fs::path(target).has_extension())
      throw UsageError("there is no file " + target);
    if (target.find('/') == std::string::npos && !fs::exists(target)) continue;
    if (!fs::is_directory(target) || !case_folders_in(target).empty()) continue;
    throw UsageError(fmt::format(
        "{} has no case, and no .metadata of a distributed checkpoint; name a file in it", target));
  }
  print_used_keys(project, fill_in_targets(project, options.target));
  if (options.target.targets.empty() && !options.target.command)
    options.target.groups = {kEveryGroup};
  std::vector<Case> cases = cases_of(options.target, options.selection.all_counts());
  std::erase_if(cases,
                [](const Case& each) { return each.traits.has_manifest && !each.is_two_sided; });
  if (cases.empty()) throw UsageError("no such case has two_sided = true in its manifest");
  if (std::ranges::any_of(cases, is_notebook, &Case::source))
    throw UsageError("a notebook takes no arguments, so it cannot be told to write or to read");
  return cases;
}

int run_checkpoint(const Project& project, CheckpointOptions options) {
  if (options.target.torch.empty()) options.target.torch = default_torch(project);
  const bool exists = std::ranges::any_of(options.target.targets, is_existing_checkpoint);
  const std::vector<Case> cases = exists ? std::vector{reader_of_existing(project, options)}
                                         : two_sided_targets(project, options);
  const Tolerance tolerance = tolerance_of(options.rtol, options.atol);
  require_writable(options.json);
  RunRequest request = run_request_for(cases, options.target, options.selection, options.execution);
  for (Case& each : request.cases) each.tests = {};

  ProgressReporter progress;
  const CheckpointFindings findings =
      exists ? read_existing_checkpoint(request, progress)
             : write_and_read_checkpoints(request, tolerance, progress);
  progress.clear();
  write_json(options.json, checkpoints_to_json(findings));
  const Terminal terminal({options.json});
  terminal.print(render_checkpoints(findings, terminal.style()));
  return findings.exit_status();
}

}  // namespace

void add_checkpoint_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<CheckpointOptions>();
  CLI::App& command = *app.add_subcommand(
      "checkpoint", "Show which torch versions read which version's checkpoints, and rightly");
  command
      .add_option("target", options.target.targets,
                  "A script or -- COMMAND that takes `write FOLDER` and `read FOLDER`, a two-sided "
                  "case, or an existing file or distributed checkpoint (default: the two-sided "
                  "cases of torchrepro.toml, or of the catalogue)")
      ->type_name("");
  add_list(command, "--torch", options.target.torch,
           "Torch versions that write and read. " + std::string(kTorchHelp));
  add_list(command, "--ranks", options.selection.ranks,
           "Numbers of ranks that write and read (default: 1, or a case's own)");
  add_list(command, "--variant", options.selection.variants, "Variants to run (default: all)");
  command.add_flag(
      "--unpickle", options.unpickle,
      "Let an existing checkpoint run code while it loads; only for one that you trust");
  add_tolerance(command, options.rtol, options.atol);
  add_fresh(command, options.execution.fresh);
  add_target_options(command, invocation, options.target);
  add_json(command, options.json);
  add_examples(command, {"checkpoint resume.py --torch 2.7,2.14 --ranks 1,2",
                         "checkpoint runs/last.pt --torch all", "checkpoint --torch all"});
  set_project_action(command, invocation, options, run_checkpoint);
}

}  // namespace torchrepro::cli
