#include <limits>

#include "commands/parser_parts.hpp"

namespace torchrepro::cli {

void add_report(CLI::App& app, ReportOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "report", "Write the stored results as a static site, or as a summary in Markdown");
  command.add_option("--html", options.html, "Write the site here")->type_name("FOLDER");
  command.add_option("--markdown", options.markdown, "Write the summary; - is standard output")
      ->type_name("FILE");
  command.add_flag("--last-run", options.last_run,
                   "Leave out the cells that only earlier runs had");
  add_list(command, "--against", options.against,
           "Compare with what `run --json` wrote, not with the store's earlier runs; may be "
           "repeated, newest first")
      ->type_name("FILE");
  add_list(command, "--bisection", options.bisections,
           "Also show what `bisect --json` wrote; may be repeated")
      ->type_name("FILE");
  add_examples(command, {"report --html site", "report --markdown - --against main.json"});
  command.callback([&] { action = [&] { return report(options); }; });
}

void add_history(CLI::App& app, HistoryOptions& options, Action& action) {
  CLI::App& command =
      *app.add_subcommand("history", "Show the lasting shifts in what bench has measured");
  command
      .add_option("target", options.target,
                  "A case's or a file's name, or -- COMMAND (default: all)")
      ->type_name("");
  add_list(command, "--only", options.only, "Only this benchmark; may be repeated")
      ->type_name("NAME");
  command.add_flag("--accept", options.accept, "Make each shift that is shown the new baseline");
  add_json(command, options.json);
  add_examples(command, {"history", "history strict_zip --accept"});
  command.callback([&] { action = [&] { return history(options); }; });
}

void add_show(CLI::App& app, ShowOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "show", "Show a cell's failure, its logs and the command that repeats it");
  CLI::Option* cell =
      command.add_option("--cell", options.cell, "The number that run or show printed")
          ->check(CLI::Range(1, std::numeric_limits<int>::max()).description(""))
          ->type_name("N");
  command
      .add_option("target", options.target,
                  "A case's name, a folder that holds a case or cases, or a file")
      ->type_name("")
      ->excludes(cell);
  command.add_option("--variant", options.variant, "The variant")
      ->type_name("NAME")
      ->excludes(cell);
  command
      .add_option("--torch", options.torch, "2.8, 2.8.0, pip:2.8, a path or an environment's id")
      ->type_name("VERSION")
      ->excludes(cell);
  CLI::Option* ranks = command.add_option("--ranks", options.ranks, "The rank count, on the CPU")
                           ->check(CLI::Range(1, kMaxRanks).description(""))
                           ->type_name("N")
                           ->excludes(cell);
  command.add_option("--gpus", options.gpus, "Or the GPU count")
      ->check(CLI::Range(1, kMaxRanks).description(""))
      ->type_name("N")
      ->excludes(cell)
      ->excludes(ranks);
  command.add_option("--lines", options.lines, "Of each log; 0 is all of it (default: 60)")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->type_name("N");
  add_examples(command, {"show strict_zip --variant broken --torch 2.14 --ranks 2",
                         "show --cell 12 --lines 0"});
  command.callback([&] { action = [&] { return show(options); }; });
}

}  // namespace torchrepro::cli
