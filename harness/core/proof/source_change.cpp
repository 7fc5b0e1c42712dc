#include "proof/source_change.hpp"

#include <map>

#include "util/contains.hpp"

namespace torchrepro {
namespace {

std::vector<TorchImport> imports_from(const Json& json) {
  std::vector<TorchImport> imports;
  for (const Json& each : json.value("imports", Json::array()))
    imports.push_back({.module = each.at(0), .name = each.at(1)});
  return imports;
}

Span span_from(const Json& json, const char* key) {
  const Json lines = json.value(key, Json::array({0, 0}));
  return {.begin = lines.at(0), .end = lines.at(1)};
}

SourceChange change_from(const Json& json, const FileComparison* comparison) {
  using Kind = SourceChange::Kind;
  using Where = SourceChange::Where;
  static const std::map<std::string, Kind> kinds = {
      {"function", Kind::kFunction}, {"class", Kind::kClass},   {"constant", Kind::kConstant},
      {"field", Kind::kField},       {"import", Kind::kImport}, {"statement", Kind::kStatement}};
  static const std::map<std::string, Where> sides = {
      {"both", Where::kBoth}, {"good", Where::kGood}, {"bad", Where::kBad}};
  return {.comparison = comparison,
          .kind = kinds.at(json.at("kind")),
          .where = sides.at(json.at("where")),
          .scope = json.at("scope"),
          .name = json.at("name"),
          .binds = json.at("binds"),
          .lines = span_from(json, "lines"),
          .good_lines = span_from(json, "good_lines"),
          .text = json.at("text"),
          .is_decorated = json.at("is_decorated"),
          .decorators_differ = json.at("decorators_differ"),
          .parameters_differ = json.value("parameters_differ", false),
          .words = json.at("words"),
          .globals = json.value("globals", Strings()),
          .early_globals = json.value("early_globals", Strings()),
          .attributes = json.value("attributes", Strings()),
          .imports = imports_from(json)};
}

}  // namespace

const std::string& SourceChange::file() const { return comparison->file; }

RevertedDefinition SourceChange::definition() const {
  const char* one_sided = where == Where::kGood ? "added" : "removed";
  return {.file = file(),
          .name = dotted_name(),
          .action = where == Where::kBoth ? "replaced" : one_sided};
}

bool SourceChange::works_in_place() const {
  if (kind == Kind::kModule) return where == Where::kGood;
  if (kind == Kind::kField) return false;
  if (where == Where::kBad) return !scope.empty() && kind != Kind::kStatement;
  return kind != Kind::kClass || where == Where::kGood;
}

FileComparison::FileComparison(std::string good_path, std::string bad_path, const Json& json)
    : good_file(std::move(good_path)),
      file(std::move(bad_path)),
      problem(json.value("problem", "")),
      bound(json.value("bound", std::set<std::string>())),
      defined(json.value("defined", Strings())),
      imports(imports_from(json)) {
  for (const Json& each : json.value("changes", Json::array())) {
    // A target that asks for the version would pass with the old number, which proves nothing.
    if (each.at("name") != "__version__") changes.push_back(change_from(each, this));
  }
}

const SourceChange* FileComparison::binder_of(const std::string& name) const {
  for (const SourceChange& change : changes) {
    if (change.where == SourceChange::Where::kGood && change.scope.empty() &&
        contains(change.binds, name))
      return &change;
  }
  return nullptr;
}

}  // namespace torchrepro
