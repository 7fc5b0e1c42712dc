#include "catalog/project.hpp"

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "catalog/toml_table.hpp"
#include "envs/parse_request.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

fs::path resolve_path(const fs::path& folder, const std::string& path) {
  return absolute_path(folder /
                       (path.starts_with("~/") ? variable("HOME") + path.substr(1) : path));
}

Strings read_torch(const TomlTable& table, const fs::path& folder) {
  Strings all;
  for (const std::string& list : table.texts("torch")) {
    for (const std::string& untrimmed : split(list, ',')) {
      const std::string item = trim(untrimmed);
      if (item.empty()) continue;
      try {
        std::error_code unreadable;
        const bool is_a_path =
            item.find('/') != std::string::npos || item.starts_with('.') ||
            (item != "all" && !Version::parse(item) && fs::exists(folder / item, unreadable));
        // A path is not checked, because a venv need not exist until it is used.
        if (!is_a_path) parse_requests({item});
        all.push_back(is_a_path ? resolve_path(folder, item).string() : item);
      } catch (const UsageError& problem) {
        table.reject("torch", problem.what());
      }
    }
  }
  if (table.has("torch") && all.empty()) table.reject("torch", "must not be empty");
  return all;
}

Gate read_gate(const TomlTable& table) {
  Gate gate;
  const Strings effects = table.texts("fail_on");
  try {
    if (table.has("fail_on")) gate.fail_on = effects_to_fail_on(effects);
  } catch (const UsageError& problem) {
    table.reject("fail_on", problem.what());
  }
  if (gate.fail_on && gate.fail_on->empty())
    table.reject("fail_on", "must not be empty; leave the key out");
  const auto [names, entries] = table.texts_and_tables("accepted");
  for (const std::string& name : names) gate.accepted.push_back({.name = trim(name)});
  for (const TomlTable& entry : entries) {
    entry.allow_only({"name", "error", "reason"});
    gate.accepted.push_back({.name = trim(entry.text("name")), .reason = entry.text("reason")});
    if (!entry.text("error").empty()) gate.accepted.back().error = entry.parsed<Pattern>("error");
  }
  for (const AcceptedFailure& each : gate.accepted) {
    if (each.name.empty() && !each.error)
      table.reject("accepted",
                   "each entry needs a name or an error, or it would accept everything");
  }
  return gate;
}

}  // namespace

Strings Project::targets() const {
  Strings all;
  for (const fs::path& folder : cases) {
    if (!fs::is_directory(folder)) {
      throw UsageError(
          fmt::format("{}: cases: there is no folder {}", file.string(), folder.string()));
    }
    all.push_back(folder);
  }
  return all;
}

std::optional<fs::path> Project::case_named(const std::string& name) const {
  std::optional<fs::path> found;
  for (const fs::path& root : cases) {
    if (!fs::is_directory(root)) continue;
    for (const fs::path& folder : case_folders_in(root)) {
      if (folder.filename() != name) continue;
      if (found && !fs::equivalent(*found, folder)) {
        throw UsageError(fmt::format("two cases are called {}: {} and {}; rename one folder", name,
                                     found->string(), folder.string()));
      }
      found = folder;
    }
  }
  return found;
}

Project read_project(const fs::path& file) {
  const TomlTable table = TomlTable::read(file);
  table.allow_only({"cases", "torch", "ranks", "gpus", "fail_on", "accepted"});
  Project project{.file = absolute_path(file),
                  .ranks = table.integers("ranks", 1, kMaxRanks),
                  .gpus = table.integers("gpus", 1, kMaxRanks),
                  .gate = read_gate(table)};
  const fs::path folder = project.file.parent_path();
  project.torch = read_torch(table, folder);
  for (const std::string& path : table.texts("cases")) {
    if (trim(path).empty()) table.reject("cases", R"(name a folder, as in cases = ["our_cases"])");
    add_once(project.cases, resolve_path(folder, path));
  }
  for (const auto& [key, is_empty] : {std::pair{"cases", project.cases.empty()},
                                      {"ranks", project.ranks.empty()},
                                      {"gpus", project.gpus.empty()}}) {
    if (table.has(key) && is_empty) table.reject(key, "must not be empty; leave the key out");
  }
  return project;
}

Project find_project() {
  const std::optional<fs::path> file = project_file();
  return file ? read_project(*file) : Project();
}

}  // namespace torchrepro
