// `torchrepro match` names the known cases whose error is in a log.

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <iostream>

#include "catalog/catalog.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "match/log_search.hpp"
#include "options/project_defaults.hpp"
#include "reporters/known_failure.hpp"
#include "util/interrupt.hpp"
#include "util/secrets.hpp"
#include "util/text_decoder.hpp"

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

// A compressed file would otherwise look like a log with no known failure in it.
void refuse_if_compressed(const std::string& file, std::string_view start) {
  for (const char* magic : {"\x1F\x8B", "PK\x03\x04", "\x28\xB5\x2F\xFD", "\xFD\x37zXZ", "BZh9"}) {
    if (start.starts_with(magic))
      throw UsageError(name_of_log(file) + " is compressed; unpack it first");
  }
}

// Gives the log to `search` block by block. Returns whether it has more than white space.
bool read_log(const std::string& file, LogSearch& search) {
  if (file != "-" && fs::is_directory(file))
    throw UsageError(file + " is a folder; name the logs in it");
  std::ifstream opened;
  if (file != "-") opened.open(file, std::ios::binary);
  std::istream& input = file == "-" ? std::cin : opened;
  if (!input)
    throw UsageError(
        fmt::format("cannot open {}: {}", file, std::generic_category().message(errno)));
  TextDecoder decoder;
  bool has_text = false;
  std::string block(1U << 16U, '\0');
  for (bool is_first = true; input; is_first = false) {
    input.read(block.data(), std::ssize(block));
    if (input.bad()) throw UsageError("cannot read " + name_of_log(file));
    const std::string_view bytes(block.data(), input.gcount());
    if (is_first) refuse_if_compressed(file, bytes);
    const std::string text = decoder.decode(bytes, input.eof());
    has_text = has_text || text.find_first_not_of(" \t\r\n") != std::string::npos;
    search.add(text);
  }
  return has_text;
}

std::vector<Case> known_cases(const Project& project, Strings folders) {
  resolve_case_names(project, folders);
  for (const std::string& folder : project.targets()) {
    if (!case_folders_in(folder).empty()) folders.push_back(folder);
  }
  std::vector<Case> cases = find_cases({}, catalog_folder(), {kEveryGroup});
  if (folders.empty()) return cases;
  const std::vector<Case> catalogue = cases;
  for (Case& own : find_cases(folders, catalog_folder())) {
    if (!own.traits.has_manifest)
      throw UsageError("--cases takes cases or folders of them; " + own.name + " has no manifest");
    if (!contains_case(catalogue, own)) cases.push_back(std::move(own));
  }
  return cases;
}

int run_match(const Project& project, const MatchOptions& options) {
  end_on_interrupts();  // A read from a pipe would go on blocking after a signal that is only
                        // recorded.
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
    LogSearch search(cases);
    if (read_log(file, search)) all_are_empty = false;
    for (KnownFailure& known : search.finish()) {
      known.seen = redacted(known.seen);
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
