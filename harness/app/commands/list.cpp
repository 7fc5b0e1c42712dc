#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/catalog.hpp"
#include "commands/commands.hpp"
#include "commands/defaults.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "reporters/style.hpp"
#include "util/contains.hpp"

namespace torchrepro::cli {
namespace {

std::string expectation_of(const Variant& variant) {
  Strings where;
  for (const ExpectedFailure& entry : variant.fails) {
    const char* how = std::holds_alternative<FailsCheck>(entry.signature) ? "wrong" : "fails";
    add_once(where,
             entry.when.torch ? fmt::format("{} on {}", how, entry.when.torch->text()) : how);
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

}  // namespace

int list(const ListOptions& options) {
  require_writable(options.json);
  Json cases = Json::array();
  Strings texts;
  const Strings targets = options.targets.empty() ? Strings{catalog_folder()} : options.targets;
  for (const Case& each :
       find_cases(targets, catalog_folder(), items_of(options.groups, "--group"))) {
    cases.push_back(to_json(each));
    texts.push_back(to_text(each, Style::of(stdout)));
  }
  if (options.json != "-") deliver("-", join(texts, "\n"));
  if (!options.json.empty()) {
    const Project& project = options.project;
    const Json defaults = {
        {"torch", default_torch(project)}, {"ranks", project.ranks}, {"gpus", project.gpus}};
    deliver(options.json,
            dump_document({{"schema", kSchema}, {"cases", cases}, {"defaults", defaults}}));
  }
  return 0;
}

}  // namespace torchrepro::cli
