#include "catalog/catalog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "catalog/manifest.hpp"
#include "catalog/plain_target.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

bool is_case(const fs::path& folder) { return fs::exists(folder / kManifestName); }

std::string group_of(const Case& each) { return each.group.empty() ? kDefaultGroup : each.group; }

std::vector<fs::path> case_folders_of(const std::string& target, const fs::path& catalog) {
  const fs::path path = target;
  if (target.find_first_of("/.") == std::string::npos && is_case(catalog / path)) {
    if (is_case(path) && !fs::equivalent(path, catalog / path)) {
      throw UsageError(
          fmt::format("\"{0}\" is both a case here and one in the catalogue; write ./{0} or {1}",
                      target, (catalog / path).string()));
    }
    return {catalog / path};
  }
  if (fs::is_directory(path)) {
    std::vector<fs::path> folders = case_folders_in(path);
    if (folders.empty()) throw UsageError(fmt::format("{} holds no {}", target, kManifestName));
    return folders;
  }
  if (fs::exists(path)) {
    if (path.filename() == kManifestName)
      return {path.has_parent_path() ? path.parent_path() : "."};
    throw UsageError(fmt::format(
        "{0} is not a .py, .ipynb or .cpp file; to run it as a command, write -- {1}", target,
        shell_word(target.find('/') == std::string::npos ? "./" + target : target)));
  }
  if (is_plain_file(path)) throw UsageError(fmt::format("there is no file \"{}\"", target));
  if (Version::parse(split(target, ',').front())) {
    throw UsageError(
        fmt::format(R"(there is no case "{}"; )"
                    "if it belongs to a list of versions, remove the spaces or quote the list",
                    target));
  }
  Strings names;
  for (const fs::path& folder : case_folders_in(catalog)) {
    if (target == kEveryGroup || target == group_of(read_case(folder)))
      throw UsageError(fmt::format(R"("{0}" is a group; write --group {0})", target));
    names.push_back(folder.filename());
  }
  throw UsageError(
      fmt::format("there is no case or folder \"{}\"{}", target, suggestion(target, names)));
}

std::vector<Case> cases_of(const std::string& target, const fs::path& catalog) {
  if (is_plain_file(target) && fs::is_regular_file(target)) return {file_target(target)};
  std::vector<Case> cases;
  for (const fs::path& folder : case_folders_of(target, catalog))
    cases.push_back(read_case(folder));
  return cases;
}

// `indexes` maps each case's name, and each plain file's path, to its index in `cases`.
void add_case(Case found, std::vector<Case>& cases, std::map<std::string, size_t>& indexes) {
  for (const std::string& key :
       {found.name, found.traits.has_manifest ? found.name : found.source.string()}) {
    if (!indexes.contains(key)) continue;
    const Case& other = cases[indexes.at(key)];
    if (fs::equivalent(other.folder, found.folder)) return;
    if (found.traits.has_manifest) {
      throw UsageError(fmt::format("two cases are called {}: {} and {}; rename one folder",
                                   found.name, other.folder.string(), found.folder.string()));
    }
    found.name = found.source;
  }
  indexes.emplace(found.name, cases.size());
  if (!found.traits.has_manifest) indexes.emplace(found.source, cases.size());
  cases.push_back(std::move(found));
}

void keep_groups(const Strings& wanted, std::vector<Case>& cases) {
  Strings known = {kEveryGroup};
  for (const Case& each : cases) add_once(known, group_of(each));
  for (const std::string& name : wanted) {
    if (contains(known, name)) continue;
    throw UsageError(
        fmt::format("no selected case is in a group \"{}\"{}", name, suggestion(name, known)));
  }
  if (contains(wanted, kEveryGroup)) return;
  std::erase_if(cases, [&wanted](const Case& each) { return !contains(wanted, group_of(each)); });
}

}  // namespace

std::vector<fs::path> case_folders_in(const fs::path& root) {
  if (is_case(root)) return {root};
  std::vector<fs::path> folders;
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    if (!entry->is_directory()) {
      static const Pattern misnamed_manifest(R"((?i)^case\.toml(\.txt)?$)");
      if (misnamed_manifest.found_in(entry->path().filename().string())) {
        throw UsageError(
            fmt::format("{} is not read; name it {}", entry->path().string(), kManifestName));
      }
      continue;
    }
    const bool hidden = entry->path().filename().string().starts_with('.');
    const bool found = !hidden && is_case(entry->path());
    if (found) folders.push_back(entry->path());
    if (found || hidden) entry.disable_recursion_pending();
  }
  std::sort(folders.begin(), folders.end());
  return folders;
}

std::vector<Case> find_cases(const Strings& targets, const fs::path& catalog,
                             const Strings& groups) {
  std::vector<Case> cases;
  std::map<std::string, size_t> indexes;
  for (const std::string& target : targets.empty() ? Strings{catalog.string()} : targets) {
    for (Case& found : cases_of(target, catalog)) add_case(std::move(found), cases, indexes);
  }
  if (targets.empty() || !groups.empty())
    keep_groups(groups.empty() ? Strings{kDefaultGroup} : groups, cases);
  return cases;
}

bool contains_case(const std::vector<Case>& cases, const Case& wanted) {
  return std::ranges::any_of(cases, [&wanted](const Case& each) {
    return each.traits.has_manifest == wanted.traits.has_manifest &&
           (each.traits.has_manifest ? each.manifest_fingerprint == wanted.manifest_fingerprint
                                     : each.name == wanted.name) &&
           fs::equivalent(each.folder, wanted.folder);
  });
}

}  // namespace torchrepro
