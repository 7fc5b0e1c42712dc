#include "scaffold/case_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "catalog/manifest.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "scaffold/script.hpp"
#include "util/error.hpp"
#include "util/json.hpp"

namespace torchrepro {
namespace {

constexpr const char* kReadme = R"(# {}

## Symptom

## Cause

## Fix

## Affected versions
)";

constexpr const char* kExampleVariants = R"(
[variants.broken]
about = "changes sqrt's result in place"
fails = [{{ type = "{}", message = 'modified by an inplace operation' }}]

[variants.fixed]
about = "makes a new tensor"
)";

constexpr const char* kScriptVariants = R"(
[variants.broken]
about = "is the script as it was"

# Once the program has a fix for when its first argument is "fixed":
# [variants.fixed]
# about = ""
)";

std::string dependencies_line(const NewCaseSettings& settings) {
  Strings items;
  for (const Requirement& each : settings.dependencies.requirements) {
    const std::string path =
        "./" + each.local.lexically_proximate(absolute_path(settings.folder)).string();
    items.push_back(dump_line((each.local.empty() ? "" : path) + each.text));
  }
  return items.empty() ? "" : fmt::format("dependencies = [{}]\n", join(items, ", "));
}

std::string manifest_of(const NewCaseSettings& settings, const std::string& source) {
  const std::string title = settings.script ? "From " + settings.script->name
                                            : "sqrt's result is changed in place before backward";
  std::string text =
      fmt::format("title = {}\nlinks = []\nsource = \"{}\"\n", dump_line(title), source);
  if (!settings.ranks.empty())
    text += fmt::format("ranks = [{}]\n", fmt::join(settings.ranks, ", "));
  if (settings.timeout) text += fmt::format("timeout = {}\n", *settings.timeout);
  text += dependencies_line(settings);
  if (settings.script) return text + kScriptVariants;
  return text + fmt::format(kExampleVariants, settings.cpp ? "c10::Error" : "RuntimeError");
}

void add_script(const Case& script, const std::string& source, CaseFiles& result) {
  std::set<fs::path> needed;
  if (script.language == Language::kPython) {
    PythonParser parser(python_for_parsing());
    result.files[source] = with_variant(script.source, parser);
    needed = local_modules_of(script.source, parser, result.notes);
  } else {
    result.files[source] = read_file(script.source);
    needed = local_headers_of(script.source);
  }
  Strings copied;
  for (const fs::path& file : needed) {
    if (file == source) {
      throw UsageError(
          fmt::format("--from: {} needs the file {} beside it, but the case's own program gets "
                      "that name. Rename that file.",
                      script.name, source));
    }
    result.files[file] = read_file(script.source.parent_path() / file);
    copied.push_back(file);
  }
  if (!copied.empty())
    result.notes.push_back("These files were copied too, because the program needs them: " +
                           shortened(join(copied, ", "), 300));
  if (script.dependencies.python)
    result.notes.emplace_back(
        "The script's requires-python was not copied. Skip torch versions with `unsupported` "
        "instead.");
  result.notes.emplace_back(
      "A case runs in an empty folder: put any data beside the program, and find it from there.");
}

}  // namespace

CaseFiles case_files_for(const NewCaseSettings& settings) {
  const bool cpp = settings.script ? settings.script->language == Language::kCpp : settings.cpp;
  if (cpp && !settings.dependencies.requirements.empty())
    throw UsageError("--with installs Python packages, so it cannot be used for a C++ case");
  const std::string source = cpp ? "case.cpp" : "case.py";
  CaseFiles result;
  if (settings.script) {
    add_script(*settings.script, source, result);
  } else {
    result.files[source] = read_file(fixtures_folder() / "examples" / source);
  }
  result.files[kManifestName] = manifest_of(settings, source);
  result.files["README.md"] =
      fmt::format(kReadme, absolute_path(settings.folder).filename().string());
  return result;
}

std::string toml_text(const std::string& text) {
  static const Pattern needs_escapes(R"(['\x00-\x1F\x7F])");
  return needs_escapes.found_in(text) ? replace_all(dump_line(text), "\x7F", "\\u007F")
                                      : "'" + valid_utf8(text) + "'";
}

}  // namespace torchrepro
