#include "commands/target_options.hpp"

#include <fmt/format.h>

#include <charconv>

#include "catalog/catalog.hpp"
#include "catalog/plain_target.hpp"
#include "envs/requirements.hpp"
#include "gpu/gpus.hpp"
#include "host/locations.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

void add_dependencies(const TargetOptions& options, Dependencies& dependencies) {
  for (const std::string& list : options.with) add_requirement_list(dependencies, list);
  for (const std::string& file : options.requirement_files)
    add_requirements_file(dependencies, file);
  for (const std::string& project : options.projects) {
    add_requirement(dependencies, project.starts_with('/') ? project : "./" + project);
  }
}

bool only_defines_tests(const Case& target) {
  static const Pattern test(R"((?m)^\s*def test_)");
  if (!target.plain || target.language != Language::kPython) return false;
  const std::string text = read_tail(target.source, 1U << 20U);
  return test.found_in(text) && text.find("__main__") == std::string::npos;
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

}  // namespace

Sampling sampling_of(const SamplingOptions& options) {
  Sampling sampling{.only = options.only};
  if (options.budget) sampling.budget = within("--budget", *options.budget, 1, kMaxTimeout);
  if (options.round_seconds)
    sampling.round_seconds = within("--round-seconds", *options.round_seconds, 0.01, 3600);
  if (options.tolerance)
    sampling.rules.tolerance =
        within("--tolerance, in per cent,", *options.tolerance, 0.5, 1000) / 100;
  return sampling;
}

Strings items_of(const Strings& lists, const char* flag) {
  Strings items;
  for (const std::string& item : split(join(lists, ","), ',')) {
    if (!trim(item).empty()) items.push_back(trim(item));
  }
  if (items.empty() && !lists.empty()) throw UsageError(fmt::format("{} is empty", flag));
  return items;
}

std::vector<int> counts_of(const Strings& lists, const char* flag) {
  std::vector<int> counts;
  for (const std::string& item : items_of(lists, flag)) {
    int count = 0;
    const char* end = item.data() + item.size();
    if (std::from_chars(item.data(), end, count).ptr != end || count < 1 || count > kMaxRanks) {
      throw UsageError(
          fmt::format("{}: \"{}\" is not a number from 1 to {}", flag, item, kMaxRanks));
    }
    add_once(counts, count);
  }
  return counts;
}

double within(const char* flag, double value, double least, double most) {
  if (const bool in_range = value >= least && value <= most; !in_range) {
    throw UsageError(fmt::format("{} must be a number from {} to {}", flag, least, most));
  }
  return value;
}

void check_timeout(std::optional<double> seconds) {
  const double timeout = seconds.value_or(1);
  if (const bool in_range = timeout > 0 && timeout <= kMaxTimeout; !in_range) {
    throw UsageError(fmt::format("--timeout must be seconds, above 0 and at most {}", kMaxTimeout));
  }
}

std::vector<Case> cases_of(const TargetOptions& options, const std::vector<int>& ranks) {
  check_timeout(options.timeout);
  if (options.command && options.command->empty()) throw UsageError("no command follows --");
  if (options.command && !options.targets.empty()) {
    throw UsageError(
        "give a target or a command, not both; to pass arguments to a script, write "
        "-- python SCRIPT ARG...");
  }
  if (options.command && !options.groups.empty())
    throw UsageError("--group chooses among cases, and a command is none");
  std::vector<Case> cases = options.command ? std::vector{command_target(*options.command)}
                                            : find_cases(options.targets, catalog_folder(),
                                                         items_of(options.groups, "--group"));
  for (Case& each : cases) {
    add_dependencies(options, each.dependencies);
    if (!each.plain || ranks.empty()) continue;
    each.ranks = ranks;
    each.under_torchrun = true;
  }
  return cases;
}

void note_what_is_left_out(const std::vector<Case>& cases, Status& status) {
  Strings left_out;
  for (const Case& each : cases) {
    if (only_defines_tests(each)) {
      status.note(fmt::format(
          "warning: {0} is run as a script, which may call none of its tests; write -- pytest {0}",
          each.name));
    }
    for (const std::string& line : each.dependencies.left_out) {
      if (line != "torch") add_once(left_out, line);
    }
  }
  if (!left_out.empty()) {
    status.note("passing over what would tie it to one torch: " +
                shortened(join(left_out, ", "), 300));
  }
}

std::optional<Pattern> match_of(const TargetOptions& options) {
  if (!options.match) return std::nullopt;
  try {
    return Pattern(*options.match);
  } catch (const UsageError& problem) {
    throw UsageError(std::string("--match: ") + problem.what());
  }
}

std::string nightly_index(const std::string& index_url) {
  static const Pattern address("^(https?|file)://.");
  static const Pattern project_page("(/torch)?/*$");
  if (index_url.empty()) return kPyTorchNightlies;
  if (fs::is_directory(index_url)) return file_url(index_url);
  if (!address.found_in(index_url)) {
    throw UsageError(
        "--index-url must be a folder, or an address that starts with https://, http:// or "
        "file://");
  }
  return project_page.erase_from(index_url);
}

EnvironmentSettings supply_of(const TargetOptions& options) {
  return {.passed_on = passed_on(options.variables),
          .nightly_index = nightly_index(options.index_url)};
}

GpuSet gpus_for(const EnvironmentSettings& supply) {
  if (supply.passed_on.contains("CUDA_VISIBLE_DEVICES")) {
    throw UsageError(
        "--env: each cell gets a CUDA_VISIBLE_DEVICES of its own; export it to choose the GPUs");
  }
  return find_gpus();
}

std::optional<Version> driver_of(const std::string& cuda) {
  static const Pattern syntax(R"(^\d\d\.\d$)");
  if (cuda.empty()) return std::nullopt;
  if (!syntax.found_in(cuda)) {
    throw UsageError(fmt::format(
        R"(--cuda: "{}" is no CUDA version; give the one that nvidia-smi shows, such as 12.8)",
        cuda));
  }
  return Version::parse(cuda);
}

std::string command_line(const std::string& subcommand, const TargetOptions& options,
                         const Strings& own) {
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
  add("--with-editable", options.projects);
  add("--env", options.variables);
  if (options.match) add("--match", {*options.match});
  if (options.timeout) add("--timeout", {fmt::format("{}", *options.timeout)});
  if (!options.index_url.empty()) add("--index-url", {options.index_url});
  if (options.command) {
    words.emplace_back("--");
    append(words, *options.command);
  }
  return shell_words(words);
}

}  // namespace torchrepro::cli
