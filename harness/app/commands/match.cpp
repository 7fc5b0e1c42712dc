#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <sstream>

#include "catalog/catalog.hpp"
#include "commands/commands.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/known_failure.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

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
  // It would pass for a log that holds no known failure.
  for (const char* magic : {"\x1F\x8B", "PK\x03\x04", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "BZh9"}) {
    if (content.starts_with(magic))
      throw UsageError(name_of_log(file) + " is compressed; unpack it first");
  }
  return content;
}

std::vector<Case> known_cases(const Strings& folders) {
  std::vector<Case> cases = find_cases({}, catalog_folder(), {kEveryGroup});
  if (folders.empty()) return cases;
  for (Case& own : find_cases(folders, catalog_folder())) {
    if (own.plain)
      throw UsageError("--cases takes cases or folders of them; " + own.name + " has no manifest");
    if (!holds_case(cases, own)) cases.push_back(std::move(own));
  }
  return cases;
}

}  // namespace

int match(const MatchOptions& options) {
  // There is nothing to clean up, and a read from a pipe would outlast a signal that is only noted.
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) std::signal(number, SIG_DFL);
  if (options.logs.empty() && isatty(STDIN_FILENO) != 0)
    throw UsageError(
        "give a log's file, or pipe one in; to paste one, write - and end with Ctrl-D");
  require_writable(options.json);
  const std::vector<Case> cases = known_cases(options.cases);
  const bool output_is_taken = options.json == "-";
  const Style style = Style::of(output_is_taken ? stderr : stdout);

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
  if (!options.json.empty())
    deliver(options.json, dump_document({{"schema", kSchema}, {"matches", matches}}));
  if (texts.empty()) {
    print_for_people(fmt::format("None of the {} has a signature that is in the log.\n"
                                 "If a script shows the failure, `torchrepro run SCRIPT --torch "
                                 "all` finds the versions that have it.\n",
                                 count_of(cases.size(), "known case")),
                     output_is_taken);
    return kExitNoMatch;
  }
  print_for_people(join(texts, "\n"), output_is_taken);
  return is_confirmed ? 0 : kExitOnlyPossible;
}

}  // namespace torchrepro::cli
