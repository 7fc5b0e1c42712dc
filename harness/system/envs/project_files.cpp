#include "envs/project_files.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <set>

#include "catalog/toml_table.hpp"
#include "envs/installed_packages.hpp"
#include "envs/requirements.hpp"
#include "host/files.hpp"
#include "host/locations.hpp"
#include "resolve/companions.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

Json pyproject_of(const fs::path& folder) {
  const fs::path file = folder / "pyproject.toml";
  return fs::is_regular_file(file) ? TomlTable::read(file).as_json() : Json::object();
}

// Returns the value at a path such as "/tool/uv", or null.
Json at_path(const Json& document, const std::string& path) {
  const Json::json_pointer pointer(path);
  return document.contains(pointer) ? document.at(pointer) : Json();
}

std::string text_at_path(const Json& document, const std::string& path) {
  const Json value = at_path(document, path);
  return value.is_string() ? value.get<std::string>() : "";
}

Strings texts_at_path(const Json& document, const std::string& path) {
  Strings texts;
  for (const Json& item : at_path(document, path)) {
    if (item.is_string()) texts.push_back(item);
  }
  return texts;
}

bool describes_a_project(const Json& pyproject) {
  return pyproject.contains("project") || pyproject.contains("dependency-groups") ||
         !at_path(pyproject, "/tool/poetry").is_null() ||
         !at_path(pyproject, "/tool/uv/workspace").is_null();
}

// A member of a uv workspace has its lock at the workspace's root.
fs::path lock_of(const fs::path& folder) {
  for (const char* name : {"uv.lock", "pylock.toml"}) {
    if (fs::is_regular_file(folder / name)) return folder / name;
  }
  for (fs::path above = folder.parent_path(); above.has_relative_path();
       above = above.parent_path()) {
    if (!fs::is_regular_file(above / "uv.lock")) continue;
    const std::string own = folder.lexically_relative(above);
    for (const std::string& member :
         texts_at_path(pyproject_of(above), "/tool/uv/workspace/members")) {
      if (fnmatch(member.c_str(), own.c_str(), FNM_PATHNAME) == 0) return above / "uv.lock";
    }
  }
  return {};
}

std::vector<fs::path> requirement_files_named(const fs::path& folder, const std::string& name) {
  std::vector<fs::path> files;
  for (const char* form : {"requirements-{}.txt", "requirements_{}.txt", "{}-requirements.txt",
                           "{}_requirements.txt", "requirements/{}.txt", "{}/requirements.txt"}) {
    const fs::path file = folder / fmt::format(fmt::runtime(form), name);
    if (fs::is_regular_file(file)) files.push_back(file);
  }
  return files;
}

// Adds the extra, the dependency groups and the requirements files that have this name. Returns
// whether there is one. Only building a setup.py would tell its extras.
bool add_named_set(const std::string& name, const Json& pyproject, ProjectFiles& files) {
  const auto has = [&](const std::string& table) {
    const Json entries = at_path(pyproject, table);
    return entries.is_object() && entries.contains(name);
  };
  const bool is_extra = has("/project/optional-dependencies") || has("/tool/poetry/extras");
  if (is_extra) add_once(files.extras, name);
  if (has("/dependency-groups")) add_once(files.groups, name);
  if (!files.lock.empty()) return is_extra || has("/dependency-groups");

  Strings others = texts_at_path(pyproject, "/tool/pdm/dev-dependencies/" + name);
  if (name == "dev") append(others, texts_at_path(pyproject, "/tool/uv/dev-dependencies"));
  // Poetry has its own syntax for versions. Its lock supplies them.
  const Json poetry = at_path(pyproject, "/tool/poetry/group/" + name + "/dependencies");
  for (const auto& [package, version] : poetry.items()) others.push_back(package);
  for (const std::string& text : others)
    add_requirement(files.requirements, text.starts_with("-e ") ? text.substr(3) : text,
                    files.folder);
  const std::vector<fs::path> lists = requirement_files_named(files.folder, name);
  for (const fs::path& file : lists) add_requirements_file(files.requirements, file, files.folder);
  return is_extra || has("/dependency-groups") || !others.empty() || !lists.empty();
}

void add_sets(const PythonProject& project, const Json& pyproject, ProjectFiles& files) {
  const bool has_unknown_extras =
      files.lock.empty() && files.is_package &&
      (!files.has_static_metadata ||
       contains(texts_at_path(pyproject, "/project/dynamic"), "optional-dependencies"));
  const auto add_all = [&](const Strings& names) {
    bool has_any = false;
    for (const std::string& name : names)
      has_any = add_named_set(name, pyproject, files) || has_any;
    return has_any;
  };
  for (const std::string& name : project.extras) {
    if (add_named_set(name, pyproject, files)) continue;
    if (!has_unknown_extras) {
      throw UsageError(fmt::format("--extra: {} has no extra, group or requirements file called {}",
                                   files.folder.string(), name));
    }
    files.extras.push_back(name);
  }
  // Some projects have torch only in such an extra.
  if (project.extras.empty()) add_all({"cpu", "torch"});
  // uv installs the group `dev` unasked.
  if (at_path(pyproject, "/dependency-groups").contains("dev") && files.lock.empty())
    add_once(files.groups, "dev");
  const Strings test_names = {"test", "tests", "testing"};
  const Strings development_names = {"dev", "develop", "development"};
  if (!project.with_tests || add_all(test_names)) return;
  if (has_unknown_extras) append(files.extras, test_names);
  if (!has_unknown_extras) add_all(development_names);
  if (has_unknown_extras) files.fallback_extras = development_names;
}

// torch does not come from the project's indexes. An explicit index would otherwise be lost, since
// the packages are installed by name.
Strings index_options_of(const Json& pyproject, const Strings& options) {
  Strings lines = options;
  for (const Json& index : at_path(pyproject, "/tool/uv/index")) {
    if (at_path(index, "/explicit") == true)
      lines.push_back("--extra-index-url " + text_at_path(index, "/url"));
  }
  std::erase_if(lines, [](const std::string& line) {
    return line.find("download.pytorch.org") != std::string::npos || line == "--require-hashes";
  });
  return lines;
}

// uv reads neither of these two locks. Both list each package's name and version in one way.
void prefer_other_lock(ProjectFiles& files) {
  for (const char* name : {"poetry.lock", "pdm.lock"}) {
    if (!fs::is_regular_file(files.folder / name) || !files.preferred.empty()) continue;
    const fs::path file = files.folder / name;
    for (const Json& package :
         at_path(TomlTable::parse(read_user_file(file), file).as_json(), "/package"))
      files.preferred[package_name(text_at_path(package, "/name"))] =
          text_at_path(package, "/version");
    files.preferred_from = name;
  }
}

void read_venv(const fs::path& venv, ProjectFiles& files) {
  static const Pattern minor(R"(^python(3\.\d+)$)");
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(venv / "lib", absent)) {
    const std::optional<Strings> python = minor.groups_in(entry.path().filename().string());
    const Variables packages = packages_in({entry.path() / "site-packages"});
    if (!python || entry.is_symlink() || !packages.contains("torch")) continue;
    if (files.python.empty()) files.python = python->front();
    if (!files.preferred.empty()) return;
    files.preferred = packages;
    files.preferred_from = venv.filename();
  }
}

std::optional<VersionRange> required_python(const fs::path& folder, const Json& pyproject) {
  static const Pattern in_setup(R"(python_requires\s*=\s*["']?([<>=!~][<>=!~\d.,* ]*))");
  std::string range = text_at_path(pyproject, "/project/requires-python");
  if (range.empty())
    range = replace_all(text_at_path(pyproject, "/tool/poetry/dependencies/python"), "^", ">=");
  for (const char* name : {"setup.cfg", "setup.py"}) {
    if (range.empty())
      range = in_setup.groups_in(read_tail(folder / name, 1U << 20U)).value_or(Strings(1)).front();
  }
  try {
    return range.empty() ? std::nullopt : std::optional(VersionRange(range));
  } catch (const UsageError&) {
    return std::nullopt;  // uv enforces it, or says what is wrong with it.
  }
}

Strings pythons_in_classifiers(const fs::path& folder) {
  static const Pattern classifier(R"(Programming Language :: Python :: (3\.\d+))");
  Strings pythons;
  for (const char* name : {"pyproject.toml", "setup.cfg", "setup.py"})
    append(pythons, classifier.all_in(read_tail(folder / name, 1U << 20U)));
  return pythons;
}

std::string fingerprint_of_files(const ProjectFiles& files) {
  Strings parts = {files.folder, files.python, join(files.extras, ","), join(files.groups, ","),
                   join(files.fallback_extras, ",")};
  for (const char* name : {"pyproject.toml", "setup.py", "setup.cfg", "uv.toml"})
    parts.push_back(read_tail(files.folder / name, 1U << 22U));
  if (!files.lock.empty()) parts.push_back(read_file(files.lock));
  // A setup.py may read any of these.
  std::set<fs::path> lists;
  for (const fs::path& folder : {files.folder, files.folder / "requirements"}) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
      const std::string name = entry.path().lexically_relative(files.folder);
      if (name.find("requirements") != std::string::npos && entry.is_regular_file())
        lists.insert(entry.path());
    }
  }
  for (const fs::path& file : lists) parts.push_back(read_tail(file, 1U << 22U));
  append(parts, files.requirements.identity());
  for (const auto& [name, version] : files.preferred) append(parts, {name, version});
  return fingerprint(parts);
}

}  // namespace

bool is_python_project(const fs::path& folder) {
  return describes_a_project(pyproject_of(folder)) || fs::is_regular_file(folder / "setup.py") ||
         fs::is_regular_file(folder / "requirements.txt") ||
         fs::is_regular_file(folder / "pylock.toml") ||
         (fs::is_regular_file(folder / "setup.cfg") &&
          pyproject_of(folder).contains("build-system"));
}

std::optional<fs::path> find_python_project() {
  const fs::path start = absolute_path(".");
  std::optional<fs::path> found;
  for (const char* name : {"pyproject.toml", "setup.py"}) {
    const fs::path folder = nearest_file(name).value_or("").parent_path();
    if (!folder.empty() && is_python_project(folder) && (!found || *found < folder)) found = folder;
  }
  // A requirements.txt counts only in the current folder, as it does for pip.
  if (!found && is_python_project(start)) found = start;
  // A script that is run in torchrepro's own checkout does not need torchrepro to be built again.
  if (found && text_at_path(pyproject_of(*found), "/project/name") == "torchrepro") found.reset();
  return found;
}

bool ProjectFiles::allows_python(const std::string& minor) const {
  const auto allows = [this](const std::string& text) {
    return requires_python->contains(Version::parse(text).value_or(Version{}));
  };
  return !requires_python || allows(minor + ".0") || allows(minor + ".99") ||
         requires_python->text().find("==" + minor + ".") != std::string::npos;
}

ProjectFiles read_project_files(const PythonProject& project, const fs::path& venv) {
  static const Pattern minor(R"((?m)^[^#\n]*?(3\.\d+))");
  const fs::path& folder = project.folder;
  const Json pyproject = pyproject_of(folder);
  ProjectFiles files{.folder = folder,
                     .lock = lock_of(folder),
                     .is_workspace = !at_path(pyproject, "/tool/uv/workspace").is_null(),
                     .has_static_metadata = pyproject.contains("project"),
                     .requires_python = required_python(folder, pyproject),
                     .tested_pythons = pythons_in_classifiers(folder)};
  const bool can_be_built =
      fs::exists(folder / "setup.py") ||
      (pyproject.contains("build-system") &&
       (describes_a_project(pyproject) || fs::exists(folder / "setup.cfg"))) ||
      (files.has_static_metadata && fs::is_directory(folder / "src"));
  files.is_package = can_be_built && at_path(pyproject, "/tool/uv/package") != false &&
                     at_path(pyproject, "/tool/poetry/package-mode") != false;
  if (files.lock.empty() && fs::is_regular_file(folder / "requirements.txt"))
    add_requirements_file(files.requirements, folder / "requirements.txt", folder);
  if (!files.is_package) {
    const Json poetry = at_path(pyproject, "/tool/poetry/dependencies");
    for (const auto& [name, version] : poetry.items()) {
      if (name != "python") add_requirement(files.requirements, name);
    }
  }
  add_sets(project, pyproject, files);
  files.index_options = index_options_of(pyproject, files.requirements.options);

  Strings declared = texts_at_path(pyproject, "/project/dependencies");
  append(declared, files.requirements.left_out);
  for (const Requirement& each : files.requirements.requirements) declared.push_back(each.text);
  for (const std::string& text : declared) {
    const std::optional<ExactPin> pin = exact_pin_in(text);
    if (pin && (text.find(';') == std::string::npos || pin->name == "torch"))
      files.exact[pin->name] = pin->version;
  }
  if (fs::is_regular_file(folder / ".python-version"))
    files.python =
        minor.groups_in(read_user_file(folder / ".python-version")).value_or(Strings(1))[0];
  prefer_other_lock(files);
  for (const fs::path& each : {venv, folder / ".venv", folder / "venv"}) {
    if (!each.empty()) read_venv(each, files);
  }
  files.fingerprint = fingerprint_of_files(files);
  return files;
}

Strings build_requirements_of(const fs::path& folder) {
  Dependencies needed;
  for (const std::string& text : texts_at_path(pyproject_of(folder), "/build-system/requires"))
    add_requirement(needed, text);
  Strings texts = {"setuptools"};
  for (const Requirement& each : needed.requirements) texts.push_back(each.describe());
  return texts;
}

}  // namespace torchrepro
