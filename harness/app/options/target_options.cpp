#include "options/target_options.hpp"

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "catalog/plain_target.hpp"
#include "envs/requirements.hpp"
#include "gpu/gpus.hpp"
#include "host/locations.hpp"
#include "options/python_project_options.hpp"
#include "options/values.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/secrets.hpp"

namespace torchrepro::cli {
namespace {

void add_dependencies(const TargetOptions& options, Dependencies& dependencies) {
  for (const std::string& list : options.with) add_requirement_list(dependencies, list);
  for (const std::string& file : options.requirement_files)
    add_requirements_file(dependencies, file);
  for (const std::string& project : options.editables) {
    add_requirement(dependencies, project.starts_with('/') ? project : "./" + project);
  }
}

Variables passed_on(const Strings& assignments) {
  const Variables own = own_variables();
  Variables variables;
  for (const std::string& assignment : assignments) {
    const std::string name = assignment.substr(0, assignment.find('='));
    if (const std::string why = why_not_settable(name); !why.empty())
      throw UsageError("--env: " + why);
    if (name == assignment && !own.contains(name)) {
      throw UsageError(fmt::format("--env: {0} is not set; export it, or write {0}=VALUE", name));
    }
    variables[name] = name == assignment ? own.at(name) : assignment.substr(name.size() + 1);
    // A rank's PYTHONPATH is not the caller's, so a command that repeats the cell must spell it
    // out.
    if ((name == assignment && name != "PYTHONPATH") || is_named_like_a_secret(name))
      keep_variable_secret(name, variables[name]);
  }
  // Cells run in folders of their own, where a relative entry would silently find nothing.
  if (variables.contains("PYTHONPATH")) {
    Strings folders = split(variables["PYTHONPATH"], ':');
    std::erase(folders, "");
    for (std::string& folder : folders) folder = absolute_path(folder);
    variables["PYTHONPATH"] = join(folders, ":");
  }
  return variables;
}

// Returns the name of a result's torch in the form that --good and --bad accept.
std::string name_for_bisect(const Result& result) {
  const EnvironmentFacts& facts = result.environment;
  if (facts.source == "path") return facts.path;
  return facts.source == "pip" ? "pip:" + result.key.torch : result.key.torch;
}

// Returns the options that select the cell of `result`, and the test unless that is "".
Strings words_for_cell(const Result& result, bool with_ranks, const std::string& test) {
  const CellKey& key = result.key;
  Strings words;
  if (!test.empty()) append(words, {"--test", test});
  if (!key.is_plain()) append(words, {"--variant", key.variant});
  if (key.device == "cuda" || with_ranks)
    append(words, {key.device == "cuda" ? "--gpus" : "--ranks", std::to_string(key.ranks)});
  return words;
}

}  // namespace

std::vector<Case> cases_of(const TargetOptions& options, const std::vector<int>& ranks) {
  check_timeout(options.timeout);
  passed_on(options.variables);  // A command's name must not have these variables' secrets in it.
  if (options.command && options.command->empty()) throw UsageError("no command follows --");
  if (options.command && !options.targets.empty()) {
    throw UsageError(
        "give a target or a command, not both; to pass arguments to a script, write -- python "
        "SCRIPT ARG...");
  }
  if (options.command && !options.groups.empty())
    throw UsageError("--group selects cases, so it cannot be used with -- COMMAND");
  std::vector<Case> cases = options.command ? std::vector{command_target(*options.command)}
                                            : find_cases(options.targets, catalog_folder(),
                                                         items_of(options.groups, "--group"));
  for (Case& each : cases) {
    if (options.python_project && runs_in_project(each, *options.python_project))
      each.dependencies.project = options.python_project;
    add_dependencies(options, each.dependencies);
    if (each.traits.has_manifest || ranks.empty()) continue;
    each.ranks = ranks;
    each.under_torchrun = true;
  }
  return cases;
}

EnvironmentSettings environment_settings_of(const TargetOptions& options) {
  return {.passed_on = passed_on(options.variables),
          .nightly_index = nightly_index(options.index_url),
          .python = python_of(options.python),
          .project = options.python_project};
}

GpuSet local_gpus(const EnvironmentSettings& environments) {
  if (environments.passed_on.contains("CUDA_VISIBLE_DEVICES")) {
    throw UsageError(
        "--env: each cell gets a CUDA_VISIBLE_DEVICES of its own; export it to choose the GPUs");
  }
  return find_gpus();
}

std::string command_line(const std::string& subcommand, const TargetOptions& options,
                         const Strings& own, const std::optional<std::string>& match) {
  Strings words = {"torchrepro", subcommand};
  append(words, options.targets);
  append(words, own);
  const auto add = [&words](const char* flag, const Strings& values) {
    for (const std::string& value : values) {
      words.insert(words.end(), {flag, without_credentials(value)});
    }
  };
  add("--torch", options.torch);
  add("--with", options.with);
  add("--with-requirements", options.requirement_files);
  add("--with-editable", options.editables);
  if (!options.project.empty()) add("--project", {options.project});
  add("--extra", options.extras);
  if (!options.python.empty()) add("--python", {options.python});
  if (options.ignores_project) words.emplace_back("--no-project");
  for (const std::string& assignment : options.variables) {
    const std::string name = assignment.substr(0, assignment.find('='));
    add("--env", {is_secret_variable(name) ? name : assignment});
  }
  if (match) add("--match", {*match});
  if (options.timeout) add("--timeout", {fmt::format("{}", *options.timeout)});
  if (!options.index_url.empty()) add("--index-url", {options.index_url});
  if (options.command) {
    words.emplace_back("--");
    append(words, *options.command);
  }
  return redacted(shell_words(words));
}

std::string bisect_command(TargetOptions options, const Result& good, const Result& bad,
                           bool with_ranks, const std::string& test) {
  options.torch.clear();
  Strings own = {"--good", name_for_bisect(good), "--bad", name_for_bisect(bad)};
  append(own, words_for_cell(bad, with_ranks, test));
  return command_line("bisect", options, own);
}

std::string diff_command(TargetOptions options, const Result& good, const Result& bad,
                         bool with_ranks, const std::string& test) {
  options.torch = {name_for_bisect(good) + "," + name_for_bisect(bad)};
  return command_line("diff", options, words_for_cell(bad, with_ranks, test));
}

}  // namespace torchrepro::cli
