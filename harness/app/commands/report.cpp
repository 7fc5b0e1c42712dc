// `torchrepro report` gathers what a report shows, and hands it to the Python in reports/.

#include <map>

#include "catalog/manifest.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "config.hpp"
#include "host/find_program.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/test_table_report.hpp"
#include "reporters/trends.hpp"
#include "store/benchmark_store.hpp"
#include "store/overview.hpp"

namespace torchrepro::cli {
namespace {

struct ReportOptions {
  std::string html;
  std::string markdown;
  bool last_run = false;
  Strings against;
  Strings bisections;
};

// Describes the case as it is now, because the store holds neither its manifest nor its README.
Json describe_case(const fs::path& folder) {
  try {
    const Case target = read_case(folder);
    Json variants = Json::object();
    for (const Variant& variant : target.variants) variants[variant.name] = variant.about;
    const fs::path readme = folder / "README.md";
    return {{"title", target.title},
            {"links", target.links},
            {"variants", variants},
            {"readme", fs::is_regular_file(readme) ? join(lines_of(read_text(readme)), "\n") : ""}};
  } catch (const std::runtime_error& problem) {
    return {{"problem", problem.what()}};
  }
}

Json cases_in(const Json& overview) {
  std::map<std::string, fs::path> folders;
  for (const char* list : {"older", "cells"}) {
    for (const Json& cell : overview.at(list)) {
      if (!cell.at("variant").get<std::string>().empty())
        folders[cell.at("case")] = cell.at("folder").get<std::string>();
    }
  }
  Json cases = Json::object();
  for (const auto& [name, folder] : folders) cases[name] = describe_case(folder);
  return cases;
}

// Returns the table of tests of each script and command, with its cells' ids in the store.
Json suites_in(const Json& cells) {
  std::vector<Result> results;
  std::map<Strings, CellIndexes> targets;
  for (const Json& cell : cells) {
    if (!cell.at("variant").get<std::string>().empty() || cell.at("tests").empty()) continue;
    results.emplace_back(result_from_json(dump_line(cell))).id = cell.at("id");
    const CellKey& key = results.back().key;
    targets[{key.case_name, key.folder, key.device, std::to_string(key.ranks)}].push_back(
        results.size() - 1);
  }
  Json suites = Json::array();
  for (const auto& [target, own] : targets) {
    const TestTable table = test_table_of(results, oldest_first(results, own));
    if (table.rows.empty()) continue;
    Json& suite = suites.emplace_back(test_table_to_json(table, results));
    for (const size_t cell : table.cells) suite["cell_ids"].push_back(results[cell].id);
  }
  return suites;
}

Json report_input(const ReportOptions& options) {
  Store store(results_folder());
  Json input = overview_of(store, !options.last_run);
  input["cases"] = cases_in(input);
  input["upgrades"] = Json::array();
  if (!input.at("run").is_null()) {
    for (const std::string& findings : store.upgrades_since(input.at("run").at("id")))
      input["upgrades"].push_back(Json::parse(findings));
  }
  input["suites"] = suites_in(input.at("cells"));
  input["version"] = config::kVersion;
  input["results"] = results_folder().string();
  BenchmarkStore benchmarks(store);
  const std::vector<Measurement> measurements = benchmarks.measurements("");
  input["trends"] = trends_to_json(trends_in(measurements, benchmarks.acceptances()));
  input["readings"] = benchmarks.readings();
  return input;
}

fs::path python_for_reports() {
  for (const char* name : {"TORCHREPRO_REPORT_PYTHON", "TORCHREPRO_PYTHON"}) {
    if (variable(name).empty()) continue;
    if (const auto named = find_program(variable(name))) return absolute_path(*named);
    throw Error(std::string(name) + " names no program: " + variable(name));
  }
  if (const auto usual = find_program("python3")) return absolute_path(*usual);
  throw Error("a report needs Python 3.10: put python3 on PATH, or set TORCHREPRO_REPORT_PYTHON");
}

int run_report(const ReportOptions& options) {
  if (options.html.empty() && options.markdown.empty())
    throw UsageError("give --html FOLDER, --markdown FILE, or both");
  if (options.html == "-") throw UsageError("--html takes a folder");
  if (!Store::exists_in(results_folder())) {
    throw UsageError("nothing is stored in " + results_folder().string() +
                     "; run `torchrepro run` first, or set TORCHREPRO_RESULTS");
  }
  require_not_an_input(options.markdown, options.against);
  require_not_an_input(options.markdown, options.bisections);
  require_writable(options.markdown);

  // Python runs in a temporary folder, so that it cannot import a module of the user's by accident.
  const TempFolder scratch;
  write_file(scratch.path() / "input.json", dump_line(report_input(options)));
  Command command{.arguments = {python_for_reports(), "-B", "-m", "torchrepro_reports",
                                "input.json", "--cache", cache_folder() / "reports"},
                  .folder = scratch.path()};
  command.variables["PYTHONPATH"] = reports_folder();
  if (!options.html.empty()) append(command.arguments, {"--html", absolute_path(options.html)});
  if (!options.markdown.empty()) append(command.arguments, {"--markdown", "summary.md"});
  for (const std::string& file : options.against)
    append(command.arguments, {"--against", absolute_path(file)});
  for (const std::string& file : options.bisections)
    append(command.arguments, {"--bisection", absolute_path(file)});

  const Captured made = capture(command);
  if (made.status.code == kExitUsage) throw UsageError(trim(made.errors));
  if (made.status.code == kExitError) throw Error(trim(made.errors));
  if (!made.status.ok()) throw Error("the report's Python " + made.describe_failure());
  if (!options.markdown.empty())
    write_output(options.markdown, read_file(scratch.path() / "summary.md"));
  print_note(printable(made.errors));
  Terminal({options.markdown}).print(printable(made.output));
  return 0;
}

}  // namespace

void add_report_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<ReportOptions>();
  CLI::App& command = *app.add_subcommand(
      "report", "Write the stored results as a static site, or as a summary in Markdown");
  add_text(command, "--html", "FOLDER", options.html, "Write the HTML site to this folder");
  add_text(command, "--markdown", "FILE", options.markdown,
           "Write the Markdown summary to this file; - is standard output");
  command.add_flag("--last-run", options.last_run, "Show only the cells of the last run");
  add_list(command, "--against", options.against,
           "Compare with this output of `run --json` instead of the stored earlier runs; may be "
           "repeated, newest first")
      ->type_name("FILE");
  add_list(command, "--bisection", options.bisections,
           "Also show this output of `bisect --json`; may be repeated")
      ->type_name("FILE");
  add_examples(command, {"report --html site", "report --markdown - --against main.json"});
  set_action(command, invocation, options, run_report);
}

}  // namespace torchrepro::cli
