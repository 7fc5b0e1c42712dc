// `torchrepro upgrade` lists what changes between two versions of torch.

#include <algorithm>
#include <memory>

#include "catalog/catalog.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "impact/impact.hpp"
#include "options/project_defaults.hpp"
#include "options/values.hpp"
#include "reporters/known_failure.hpp"
#include "reporters/progress_reporter.hpp"
#include "reporters/upgrade_reporter.hpp"

namespace torchrepro::cli {
namespace {

struct UpgradeOptions {
  TargetOptions target;
  ExecutionOptions execution;
  OutputOptions output;
  std::string from;
  std::string to;
  Strings script_ranks;
  bool no_catalogue = false;
};

std::vector<Case> own_cases(const UpgradeOptions& options) {
  if (!options.target.targets.empty() || options.target.command) {
    TargetOptions own = options.target;
    own.groups.clear();
    std::vector<Case> cases = cases_of(own, counts_of(options.script_ranks, "--ranks"));
    if (!options.script_ranks.empty() &&
        std::ranges::all_of(cases, [](const Case& each) { return each.traits.has_manifest; }))
      throw UsageError("--ranks is for scripts and commands; a case runs at its manifest's counts");
    return cases;
  }
  const bool is_for_targets = !options.script_ranks.empty() || !options.target.with.empty() ||
                              !options.target.requirement_files.empty() ||
                              !options.target.projects.empty();
  if (is_for_targets || options.no_catalogue)
    throw UsageError(
        "--ranks, --with and --no-catalogue apply only to your own targets; name a target, or "
        "leave them out");
  return {};
}

int run_upgrade_command(const Project& project, UpgradeOptions options) {
  print_used_keys(project, fill_in_targets(project, options.target));
  // These refuse a list or a range.
  one_torch_of("--from", options.from);
  one_torch_of("--to", options.to);
  options.target.torch = {options.from, options.to};
  const std::vector<Case> own = own_cases(options);
  const UpgradeCases cases =
      cases_for_upgrade(own, items_of(options.target.groups, "--group"), !options.no_catalogue);
  RunRequest request = run_request_for(cases.to_run, options.target, {}, options.execution);
  options.output.require_writable();
  add_available_gpus(request);

  const BisectHint hint = [&](const Result& good, const Result& bad) {
    const auto target = std::ranges::find_if(cases.to_run, [&bad](const Case& each) {
      return each.name == bad.key.case_name && each.folder == bad.key.folder;
    });
    TargetOptions same = contains_case(own, *target) ? options.target : TargetOptions();
    if (target->language != Language::kCommand) same.targets = {target_for(*target)};
    return bisect_command(same, good, bad, !bad.key.is_plain() || !options.script_ranks.empty());
  };
  Reporters reporters;
  reporters.add(std::make_unique<ProgressReporter>());
  options.output.add_reporters(reporters, [&cases](const Matrix& matrix) {
    return Json{{"upgrade", upgrade_to_json(cases, matrix)}};
  });
  reporters.add(std::make_unique<UpgradeReporter>(cases, options.output.terminal(), hint));
  const Matrix matrix = run_upgrade(request, reporters).matrix;
  return upgrade_status(impacts_in(cases.to_run, matrix), matrix);
}

}  // namespace

void add_upgrade_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<UpgradeOptions>();
  CLI::App& command = *app.add_subcommand(
      "upgrade", "List what starts failing between two versions, and which workarounds can go");
  command
      .add_option(
          "target", options.target.targets,
          "Your own targets, which run in addition to the catalogue. " + std::string(kTargetHelp))
      ->type_name("");
  add_text(command, "--from", "VERSION", options.from,
           "The torch that you use now: a version or a path")
      ->required();
  add_text(command, "--to", "VERSION", options.to, "The torch to upgrade to: a version or a path")
      ->required();
  add_groups(command, options.target.groups,
             "the catalogue's cases that document a failure and need no other library");
  command.add_flag("--no-catalogue", options.no_catalogue, "Run only your own targets")
      ->excludes("--group");
  add_list(command, "--ranks", options.script_ranks,
           "Numbers of ranks to start your scripts or command with");
  add_execution_options(command, options.execution);
  add_target_options(command, invocation, options.target);
  add_json(command, options.output.json);
  add_junit(command, options.output.junit);
  add_examples(command, {"upgrade --from 2.7 --to 2.14",
                         "upgrade --from .venv --to 2.14 our_cases smoke_test.py"});
  set_project_action(command, invocation, options, run_upgrade_command);
}

}  // namespace torchrepro::cli
