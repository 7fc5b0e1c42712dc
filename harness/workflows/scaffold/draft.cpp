#include "scaffold/draft.hpp"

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

void add_script(const Case& script, const std::string& source, CaseFiles& draft) {
  Strings copied;
  for (const fs::path& file : neighbours_of(script.source)) {
    if (file == source) {
      throw UsageError(
          fmt::format("{} needs the {} beside it, whose name the case takes; rename that",
                      script.name, source));
    }
    draft.files[file] = read_file(script.source.parent_path() / file);
    copied.push_back(file);
  }
  const std::string text = read_file(script.source);
  draft.files[source] = script.language == Language::kPython ? with_variant(text) : text;
  if (!copied.empty())
    draft.notes.push_back("It needs these, which were copied too: " +
                          shortened(join(copied, ", "), 300));
  if (script.dependencies.python)
    draft.notes.emplace_back(
        "A case has no requires-python; rule versions out with `unsupported`.");
  draft.notes.emplace_back(
      "A case runs in an empty folder: put any data beside the program, and find it from there.");
}

}  // namespace

CaseFiles case_files_for(const NewCaseSettings& settings) {
  const bool cpp = settings.script ? settings.script->language == Language::kCpp : settings.cpp;
  if (cpp && !settings.dependencies.requirements.empty())
    throw UsageError("--with: only a Python case has packages");
  const std::string source = cpp ? "case.cpp" : "case.py";
  CaseFiles draft;
  if (settings.script) {
    add_script(*settings.script, source, draft);
  } else {
    draft.files[source] = read_file(fixtures_folder() / "examples" / source);
  }
  draft.files[kManifestName] = manifest_of(settings, source);
  draft.files["README.md"] =
      fmt::format(kReadme, absolute_path(settings.folder).filename().string());
  return draft;
}

std::string toml_text(const std::string& text) {
  static const Pattern unfit(R"(['\x00-\x1F\x7F])");
  return unfit.found_in(text) ? replace_all(dump_line(text), "\x7F", "\\u007F")
                              : "'" + valid_utf8(text) + "'";
}

}  // namespace torchrepro
