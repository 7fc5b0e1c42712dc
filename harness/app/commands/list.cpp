// `torchrepro list` lists cases and their variants.

#include <fmt/ranges.h>

#include "catalog/catalog.hpp"
#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "options/project_defaults.hpp"
#include "options/values.hpp"

namespace torchrepro::cli {
namespace {

struct ListOptions {
  TargetOptions target;
  std::string json;
};

std::string expectation_of(const Variant& variant) {
  Strings where;
  for (const ExpectedFailure& entry : variant.fails) {
    const char* how = std::holds_alternative<FailsCheck>(entry.pattern) ? "wrong" : "fails";
    const Condition& when = entry.when;
    add_once(where, how + (when.torch ? " on " + when.torch->text() : "") +
                        (when.writer ? " if written on " + when.writer->text() : ""));
  }
  return where.empty() ? "passes" : join(where, "; ");
}

Json to_json(const Case& each) {
  Json variants = Json::array();
  for (const Variant& variant : each.variants) {
    variants.push_back({{"name", variant.name}, {"about", variant.about}});
  }
  return {{"name", each.name},
          {"title", each.title},
          {"group", text_or_null(each.group)},
          {"folder", each.folder.string()},
          {"language", each.language == Language::kCpp ? "c++" : "python"},
          {"links", each.links},
          {"ranks", each.ranks},
          {"timeout", each.timeout},
          {"variants", variants}};
}

std::string to_text(const Case& each, Style style) {
  std::vector<Strings> rows;
  rows.reserve(each.variants.size());
  for (const Variant& variant : each.variants) {
    rows.push_back({"  " + variant.name, expectation_of(variant), printable(variant.about)});
  }
  return fmt::format("{} ({}; ranks {}{}){}\n{}", style.bold(printable(each.name)),
                     each.language == Language::kCpp ? "C++" : "Python",
                     fmt::join(each.ranks, ", "),
                     each.group.empty() ? "" : "; group " + printable(each.group),
                     each.title.empty() ? "" : ": " + printable(each.title), align(rows));
}

int run_list(const Project& project, ListOptions options) {
  print_used_keys(project, fill_in_targets(project, options.target));
  require_writable(options.json);
  Json cases = Json::array();
  Strings texts;
  const Strings targets =
      options.target.targets.empty() ? Strings{catalog_folder()} : options.target.targets;
  for (const Case& each :
       find_cases(targets, catalog_folder(), items_of(options.target.groups, "--group"))) {
    cases.push_back(to_json(each));
    texts.push_back(to_text(each, Style::of(stdout)));
  }
  if (options.json != "-") print_output(join(texts, "\n"));
  const Json defaults = {
      {"torch", default_torch(project)}, {"ranks", project.ranks}, {"gpus", project.gpus}};
  write_json(options.json, {{"schema", kSchema}, {"cases", cases}, {"defaults", defaults}});
  return 0;
}

}  // namespace

void add_list_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<ListOptions>();
  CLI::App& command = *app.add_subcommand("list", "List cases and their variants");
  command
      .add_option("target", options.target.targets,
                  std::string("A case, or a folder of cases") + kWithoutATarget)
      ->type_name("");
  add_groups(command, options.target.groups, "all");
  add_json(command, options.json);
  add_examples(command, {"list", "list our_cases --json -"});
  set_project_action(command, invocation, options, run_list);
}

}  // namespace torchrepro::cli
