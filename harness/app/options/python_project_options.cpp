#include "options/python_project_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "catalog/plain_target.hpp"
#include "envs/project_files.hpp"
#include "host/files.hpp"
#include "options/values.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

std::vector<Case> plain_targets_of(const TargetOptions& options) {
  if (options.command && !options.command->empty()) return {command_target(*options.command)};
  std::vector<Case> targets;
  for (const std::string& target : options.targets) {
    if (is_plain_file(target) && fs::is_regular_file(target))
      targets.push_back(file_target(target));
  }
  return targets;
}

fs::path named_folder(const std::string& named) {
  fs::path folder = absolute_path(named);
  if (fs::is_regular_file(folder)) folder = folder.parent_path();
  if (!fs::is_directory(folder)) throw UsageError("--project: there is no folder " + named);
  if (!is_python_project(folder)) {
    throw UsageError(fmt::format(
        "--project: {} has no pyproject.toml with a project, no setup.py and no requirements.txt",
        named));
  }
  return folder;
}

}  // namespace

bool runs_in_project(const Case& target, const PythonProject& project) {
  if (target.language == Language::kCpp) return false;
  // A case's manifest and a script's own block say what they need.
  const Dependencies& own = target.dependencies;
  const bool has_a_block =
      !is_notebook(target.source) && (!own.are_none() || !own.left_out.empty());
  return project.was_named || (!target.traits.has_manifest && !has_a_block);
}

void choose_python_project(TargetOptions& options, bool may_search) {
  static const Pattern pytest(R"((^|[\s/;&|])py\.?test($|\s))");
  PythonProject project{
      .extras = items_of(options.extras, "--extra"),
      .with_tests = options.command.has_value(),
      .needs_pytest = pytest.found_in(join(options.command.value_or(Strings()), " ")),
      .was_named = !options.project.empty() || !options.extras.empty()};
  const bool names_packages =
      !options.with.empty() || !options.requirement_files.empty() || !options.editables.empty();
  const auto takes_it = [&project](const Case& each) { return runs_in_project(each, project); };
  if (!options.project.empty()) {
    project.folder = named_folder(options.project);
  } else if (project.was_named ||
             (!names_packages && std::ranges::any_of(plain_targets_of(options), takes_it))) {
    options.ignores_project = !may_search;
    if (may_search) project.folder = find_python_project().value_or("");
  }
  if (!project.folder.empty()) options.python_project = project;
  if (project.folder.empty() && !project.extras.empty())
    throw UsageError("--extra needs a project; run in its folder, or name that with --project");
}

}  // namespace torchrepro::cli
