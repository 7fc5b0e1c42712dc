// What the files of the parser share.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>

#include "commands/commands.hpp"
#include "commands/defaults.hpp"

namespace torchrepro::cli {

using Action = std::function<int()>;

constexpr const char* kTargetHelp =
    "A case of the catalogue, a folder that holds a case or cases, a .py or .cpp file, or, last of "
    "all, -- COMMAND";
constexpr const char* kWithoutATarget = " (default: torchrepro.toml's cases, or the catalogue)";
constexpr const char* kTorchHelp =
    "Comma-separated: 2.8, 2.8.0, 2.8..2.13, all, conda:2.8, pip:2.11.0, nightly:DATE, or the path "
    "of an "
    "interpreter, venv, conda prefix, wheel or LibTorch";

// Takes one word each time, so that it does not swallow a target that follows.
inline CLI::Option* add_list(CLI::App& command, const char* name, Strings& values,
                             const std::string& help) {
  return command.add_option(name, values, help)->allow_extra_args(false)->type_name("LIST");
}

template <typename Value>
CLI::Option* add_optional(CLI::App& command, const char* name, std::optional<Value>& value,
                          const std::string& help) {
  return command.add_option_function<Value>(
      name, [&value](const Value& given) { value = given; }, help);
}

// Adds --no-project, and returns what finds the project once the call is parsed.
inline std::function<Project()> add_project(CLI::App& command) {
  const CLI::Option* ignored =
      command.add_flag("--no-project")->description("Take no defaults from torchrepro.toml");
  return [ignored] { return ignored->count() > 0 ? Project() : find_project(); };
}

// Makes `act` the action of a command that takes defaults from the project.
template <typename Options>
void act_in_project(CLI::App& command, Options& options, int (*act)(const Options&),
                    Action& action) {
  command.callback([&options, &action, act, project = add_project(command)] {
    action = [&options, act, project] {
      fill_in(project(), options);
      return act(options);
    };
  });
}

inline void add_examples(CLI::App& command, const Strings& calls) {
  command.footer("Examples:\n  torchrepro " + join(calls, "\n  torchrepro "));
}

inline void add_json(CLI::App& command, std::string& json) {
  command.add_option("--json", json, "Write JSON; - is standard output")->type_name("FILE");
}

inline void add_junit(CLI::App& command, std::string& junit) {
  command.add_option("--junit", junit, "Write JUnit XML; - is standard output")->type_name("FILE");
}

inline void add_pace_options(CLI::App& command, RunOptions& options) {
  add_optional(command, "-j,--jobs", options.jobs,
               "Ranks to run at once (default: the cores; for a script, one cell)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command.add_flag("--fresh", options.fresh, "Start every rank as a new process, and fork none");
  command.add_flag("--reuse", options.reuse, "Keep green results whose inputs have not changed");
  command.add_option("--repeat", options.repeat, "Run each cell this often, to find flaky ones")
      ->check(CLI::Range(1, 10'000).description(""))
      ->type_name("N");
}

inline void add_groups(CLI::App& command, Strings& groups, const std::string& otherwise) {
  add_list(command, "--group", groups,
           "Only the cases of these groups; all is every case, and default those in no group "
           "(default: " +
               otherwise + ")");
}

inline void add_index_url(CLI::App& command, std::string& index_url) {
  command.add_option("--index-url", index_url, "A PEP 503 index of nightlies (default: PyTorch's)")
      ->type_name("URL");
}

inline void add_target_options(CLI::App& command, TargetOptions& options) {
  add_list(command, "--with", options.with, "Install a package beside torch; may be repeated")
      ->type_name("PACKAGE");
  add_list(command, "--with-requirements", options.requirement_files, "Or a file's packages")
      ->type_name("FILE");
  add_list(command, "--with-editable", options.projects, "Or a project of your own")
      ->type_name("FOLDER");
  add_list(command, "--env", options.variables, "Set or pass on a variable; may be repeated")
      ->type_name("NAME[=VALUE]");
  add_optional(command, "--timeout", options.timeout,
               "For one run (default: the case's own, or 300)")
      ->type_name("SECONDS");
  add_index_url(command, options.index_url);
  add_json(command, options.json);
}

inline void add_cuda(CLI::App& command, std::string& cuda, const std::string& help) {
  command.add_option("--cuda", cuda, help)->type_name("VERSION");
}

// The commands of the matrix, in parser_matrix.cpp.
void add_run(CLI::App& app, RunOptions& options, Action& action);
void add_merge(CLI::App& app, MergeOptions& options, Action& action);
void add_doctor(CLI::App& app, DoctorOptions& options, Action& action);
void add_resources(CLI::App& app, std::string& destination, Action& action);

// Those that read the store, in parser_results.cpp.
void add_report(CLI::App& app, ReportOptions& options, Action& action);
void add_history(CLI::App& app, HistoryOptions& options, Action& action);
void add_show(CLI::App& app, ShowOptions& options, Action& action);

// Those of the catalogue, in parser_catalog.cpp.
void add_list_command(CLI::App& app, ListOptions& options, Action& action);
void add_match(CLI::App& app, MatchOptions& options, Action& action);
void add_upgrade(CLI::App& app, UpgradeOptions& options, Action& action);
void add_new(CLI::App& app, NewOptions& options, Action& action);
void add_schema(CLI::App& app, std::string& name, Action& action);

}  // namespace torchrepro::cli
