#include "commands/parser_parts.hpp"
#include "config.hpp"

namespace torchrepro::cli {

void add_list_command(CLI::App& app, ListOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand("list", "List cases and their variants");
  command
      .add_option("target", options.targets,
                  std::string("A case, or a folder of cases") + kWithoutATarget)
      ->type_name("");
  add_groups(command, options.groups, "all");
  add_json(command, options.json);
  add_examples(command, {"list", "list our_cases --json -"});
  act_in_project(command, options, list, action);
}

void add_match(CLI::App& app, MatchOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "match", "Name the known cases whose error is in a log, with their versions and fixes");
  command.add_option("log", options.logs, "Files; - is standard input (the default)")
      ->type_name("");
  add_list(command, "--cases", options.cases, "Search your own cases too; may be repeated")
      ->type_name("FOLDER");
  add_json(command, options.json);
  command.footer(
      "Examples:\n"
      "  torchrepro match train.log\n"
      "  torchrun --nproc-per-node 2 train.py 2>&1 | torchrepro match");
  act_in_project(command, options, match, action);
}

void add_upgrade(CLI::App& app, UpgradeOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand(
      "upgrade", "List what starts failing between two versions, and which workarounds can go");
  command
      .add_option("target", options.targets,
                  "Your own, to run beside the catalogue. " + std::string(kTargetHelp))
      ->type_name("");
  command.add_option("--from", options.from, "The torch that you have: a version or a path")
      ->required()
      ->type_name("VERSION");
  command.add_option("--to", options.to, "The one that you want")->required()->type_name("VERSION");
  add_groups(command, options.groups, "the catalogue's failures that need no other library");
  command.add_flag("--no-catalogue", options.no_catalogue, "Run only your own targets")
      ->excludes("--group");
  add_list(command, "--ranks", options.script_ranks, "Start your scripts with these rank counts");
  add_pace_options(command, options);
  add_target_options(command, options);
  add_junit(command, options.junit);
  add_examples(command, {"upgrade --from 2.7 --to 2.14",
                         "upgrade --from .venv --to 2.14 our_cases smoke_test.py"});
  act_in_project(command, options, upgrade, action);
}

void add_new(CLI::App& app, NewOptions& options, Action& action) {
  CLI::App& command = *app.add_subcommand("new", "Write a case, and fill in how it fails");
  command.add_option("name", options.folder, "The case's folder")->required()->type_name("");
  CLI::Option* cpp =
      command.add_flag("--cpp", options.cpp, "Start from an example in C++, not Python");
  CLI::Option* from =
      add_optional(command, "--from", options.script, "Or from a copy of this .py or .cpp file")
          ->type_name("FILE")
          ->excludes(cpp);
  CLI::Option* ranks = add_list(command, "--ranks", options.ranks, "Its rank counts (default: 1)");
  CLI::Option* with =
      add_list(command, "--with", options.with, "A package that it needs; may be repeated")
          ->type_name("PACKAGE");
  add_list(command, "--torch", options.torch,
           "Run it on these, and write what was seen as `fails`. " + std::string(kTorchHelp));
  command
      .add_flag("--fill", options.fill,
                "Do only that, for a case that exists (default --torch: " +
                    std::string(config::kDefaultTorch) + ")")
      ->excludes(cpp, from, ranks, with);
  add_optional(command, "--timeout", options.timeout, "Its limit for one cell (default: 300)")
      ->type_name("SECONDS")
      ->excludes("--fill");
  add_index_url(command, options.index_url);
  add_examples(command, {"new our_cases/lost_gradient",
                         "new our_cases/lost_gradient --from repro.py --torch all",
                         "new our_cases/lost_gradient --fill --torch 2.8..2.14"});
  act_in_project(command, options, create, action);
}

void add_schema(CLI::App& app, std::string& name, Action& action) {
  CLI::App& command = *app.add_subcommand("schema", "Print the JSON Schema of a file format");
  command
      .add_option("format", name,
                  "case (case.toml), project (torchrepro.toml) or results (of run --json)")
      ->check(CLI::IsMember({"case", "project", "results"}).description(""))
      ->required()
      ->type_name("");
  add_examples(command, {"schema case > case.schema.json"});
  command.callback([&] { action = [&] { return schema(name); }; });
}

}  // namespace torchrepro::cli
