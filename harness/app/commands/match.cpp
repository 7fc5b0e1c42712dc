// `torchrepro match` names the known cases whose error is in a log.

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "catalog/catalog.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "options/project_defaults.hpp"
#include "reporters/known_failure.hpp"

namespace torchrepro::cli {
namespace {

struct MatchOptions {
  Strings logs;
  Strings cases;
  std::string json;
};

constexpr int kExitNoMatch = 1;
constexpr int kExitOnlyPossible = 4;

std::string name_of_log(const std::string& file) { return file == "-" ? "standard input" : file; }

std::string read_log(const std::string& file) {
  std::string content;
  if (file == "-") {
    std::ostringstream input;
    input << std::cin.rdbuf();
    content = std::move(input).str();
  } else if (fs::is_directory(file)) {
    throw UsageError(file + " is a folder; name the logs in it");
  } else {
    try {
      content = read_file(file);
    } catch (const Error& problem) {
      throw UsageError(problem.what());
    }
  }
  // A compressed file would otherwise look like a log with no known failure in it.
  for (const char* magic : {"\x1F\x8B", "PK\x03\x04", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "BZh9"}) {
    if (content.starts_with(magic))
      throw UsageError(name_of_log(file) + " is compressed; unpack it first");
  }
  return decode_text(content);
}

std::vector<Case> known_cases(const Project& project, Strings folders) {
  resolve_case_names(project, folders);
  for (const std::string& folder : project.targets()) {
    if (!case_folders_in(folder).empty()) folders.push_back(folder);
  }
  std::vector<Case> cases = find_cases({}, catalog_folder(), {kEveryGroup});
  if (folders.empty()) return cases;
  for (Case& own : find_cases(folders, catalog_folder())) {
    if (!own.traits.has_manifest)
      throw UsageError("--cases takes cases or folders of them; " + own.name + " has no manifest");
    if (!contains_case(cases, own)) cases.push_back(std::move(own));
  }
  return cases;
}

int run_match(const Project& project, const MatchOptions& options) {
  // Let signals end the process: there is nothing to clean up, and a read from a pipe would go on
  // blocking after a signal that is only recorded.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  if (options.logs.empty() && isatty(STDIN_FILENO) != 0)
    throw UsageError(
        "give a log file, or pipe a log in; to paste one, give - as the file and end with Ctrl-D");
  require_writable(options.json);
  const std::vector<Case> cases = known_cases(project, options.cases);
  const Terminal terminal({options.json});
  const Style style = terminal.style();

  Json matches = Json::array();
  Strings texts;
  bool is_confirmed = false;
  bool all_are_empty = true;
  for (const std::string& file : options.logs.empty() ? Strings{"-"} : options.logs) {
    if (std::error_code missing;
        fs::equivalent(file == "-" ? "/dev/stdin" : file, options.json, missing))
      throw UsageError("--json would overwrite the log " + options.json);
    const std::string content = read_log(file);
    all_are_empty = all_are_empty && content.find_first_not_of(" \t\r\n") == std::string::npos;
    for (const KnownFailure& known : look_up(cases, Log(content))) {
      const std::string place = (file == "-" ? "line " : file + ":") + std::to_string(known.line);
      texts.push_back(render_known(known, place, style));
      matches.push_back(known_to_json(known));
      matches.back().update({{"log", file}, {"line", known.line}});
      is_confirmed = is_confirmed || known.unconfirmed.empty();
    }
  }
  if (all_are_empty)
    throw UsageError("the log is empty; tracebacks go to standard error, so add 2>&1");
  write_json(options.json, {{"schema", kSchema}, {"matches", matches}});
  if (texts.empty()) {
    terminal.print(
        fmt::format("None of the {} matches an error in the log.\n"
                    "If a script shows the failure, `torchrepro run SCRIPT --torch all` finds the "
                    "versions that have it.\n",
                    count_of(cases.size(), "known case")));
    return kExitNoMatch;
  }
  terminal.print(join(texts, "\n"));
  return is_confirmed ? 0 : kExitOnlyPossible;
}

}  // namespace

void add_match_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<MatchOptions>();
  CLI::App& command = *app.add_subcommand(
      "match", "Name the known cases whose error is in a log, with their versions and fixes");
  command.add_option("log", options.logs, "Log files to search; - is standard input (the default)")
      ->type_name("");
  add_list(command, "--cases", options.cases, "Search your own cases too; may be repeated")
      ->type_name("FOLDER");
  add_json(command, options.json);
  command.footer(
      "Examples:\n"
      "  torchrepro match train.log\n"
      "  torchrun --nproc-per-node 2 train.py 2>&1 | torchrepro match");
  set_project_action(command, invocation, options, run_match);
}

}  // namespace torchrepro::cli
