#include "envs/overlay_pip.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "envs/rank_variables.hpp"
#include "envs/requirements.hpp"
#include "host/files.hpp"
#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/json.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

using Requirements = std::vector<Requirement>;

// What a package in pip's report needs. pip judges the markers, but would not know the extras.
Strings needs_of(const Json& installed) {
  Strings needs;
  for (std::string need : installed.at("metadata").value("requires_dist", Strings())) {
    for (const std::string& extra : installed.value("requested_extras", Strings())) {
      const std::string name = Pattern(R"(\W|_)").replace_in(extra, ".");
      need =
          Pattern(fmt::format(R"(extra *== *["']{}["'])", name)).replace_in(need, "os_name != ''");
    }
    if (need.find("extra ==") == std::string::npos) needs.push_back(need);
  }
  return needs;
}

void copy_sources(const fs::path& project, const fs::path& copy) {
  make_folders(copy);
  for (const auto& entry : fs::directory_iterator(project)) {
    const std::string name = entry.path().filename();
    if (name == "build" || name == ".torchrepro" || fs::exists(entry.path() / "pyvenv.cfg"))
      continue;
    fs::copy(entry, copy / name, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

bool was_brought(const std::string& package, const fs::path& site) {
  const Pattern record("(?i)^" + Pattern(R"(\W|_)").replace_in(package, ".") +
                       R"(-.*\.dist-info$)");
  return std::any_of(fs::directory_iterator(site), fs::directory_iterator(),
                     [&record](const fs::directory_entry& entry) {
                       return record.found_in(entry.path().filename().string());
                     });
}

class Installer {
 public:
  Installer(Strings pip, std::string torch_version, const Dependencies& dependencies)
      : pip_(std::move(pip)),
        torch_version_(std::move(torch_version)),
        options_(dependencies.options) {
    Strings constraints = dependencies.constraints;
    constraints.push_back("torch==" + torch_version_);
    write_file(scratch_.path() / "constraints.txt", join(constraints, "\n"));
  }

  void install(const Requirements& wanted, const Strings& flags = {}) {
    static const Pattern pins_another_torch(R"((?i)depends on torch\s*[\[(<>=!~@])");
    if (wanted.empty()) return;
    const Captured attempt = run_pip(wanted, flags);
    if (attempt.status.ok()) return;
    if (!pins_another_torch.found_in(attempt.output + attempt.errors)) fail(wanted, attempt);
    if (wanted.size() == 1) {
      overrule_pin(wanted.front(), flags);
      return;
    }
    // Those that allow this torch must still get a version that suits it.
    for (const Requirement& each : wanted) install({each}, flags);
  }

  void install_copy(const Requirement& project) {
    const TempFolder folder;
    const fs::path copy = folder.path() / project.local.filename();
    copy_sources(project.local, copy);
    install({{.text = "setuptools"}});
    Strings flags = {"--no-build-isolation"};
    if (project.alone) flags.emplace_back("--no-deps");
    install({{.text = copy.string() + project.text}}, flags);
  }

  [[nodiscard]] const Strings& notes() const { return notes_; }

 private:
  void overrule_pin(const Requirement& wanted, Strings flags) {
    const fs::path report = scratch_.path() / "report.json";
    append(flags, {"--no-deps", "--report", report});
    if (const Captured attempt = run_pip({wanted}, flags); !attempt.status.ok()) {
      fail({wanted}, attempt);
    }
    Requirements further;
    const Json answer = Json::parse(read_file(report));
    for (const Json& installed : answer.at("install")) {
      for (const std::string& need : needs_of(installed)) {
        if (!names_torch(need)) {
          further.push_back({.text = need});
          continue;
        }
        add_once(notes_, fmt::format("{} asks for {}, and runs on torch {} all the same",
                                     installed.at("metadata").at("name").get<std::string>(), need,
                                     torch_version_));
      }
    }
    // In a cycle of dependencies, each comes round again.
    std::erase_if(further, [this](const Requirement& each) { return contains(followed_, each); });
    append(followed_, further);
    install(further);
  }

  [[nodiscard]] Captured run_pip(const Requirements& wanted, const Strings& flags) const {
    Command command{.arguments = pip_, .variables = clean_variables()};
    append(command.arguments, {"install", "--no-input", "--no-warn-script-location", "--constraint",
                               scratch_.path() / "constraints.txt", "--requirement",
                               scratch_.path() / "requirements.txt"});
    append(command.arguments, flags);
    Strings lines = options_;
    for (const Requirement& each : wanted) {
      if (fs::is_directory(each.local)) command.arguments.emplace_back("--editable");
      const bool is_path = each.describe().starts_with('/');
      (is_path ? command.arguments : lines).push_back(each.describe());
    }
    write_file(scratch_.path() / "requirements.txt", join(lines, "\n"));
    // These would send the packages elsewhere.
    for (const char* name : {"PIP_TARGET", "PIP_PREFIX", "PIP_ROOT"}) command.variables.erase(name);
    command.variables["PIP_USER"] = "0";
    return capture(command);
  }

  [[noreturn]] void fail(const Requirements& wanted, const Captured& attempt) const {
    Strings names;
    for (const Requirement& each : wanted) names.push_back(each.describe());
    throw Error(fmt::format("cannot install {} beside torch {}: pip {}",
                            shortened(join(names, ", "), 200), torch_version_,
                            attempt.complaint()));
  }

  Strings pip_;
  std::string torch_version_;
  Strings options_;
  TempFolder scratch_;
  Requirements followed_;
  Strings notes_;
};

}  // namespace

bool builds_against_torch(const fs::path& project) {
  static const Pattern imports(R"((?m)^\s*(from|import) torch\b)");
  static const Pattern required(R"((?m)^\s*requires\s*=\s*\[[^\]]*["']torch\s*["'<>=!~])");
  return imports.found_in(read_tail(project / "setup.py", 1U << 20U)) ||
         required.found_in(read_tail(project / "pyproject.toml", 1U << 20U));
}

Strings install_beside_torch(const Strings& pip, const fs::path& site,
                             const std::string& torch_version, const Dependencies& dependencies) {
  // For as long as pip works, torch is installed and needs nothing, whether or not this build has
  // a record of its own. With no list of files, pip could not remove it either.
  const fs::path record = site / ("torch-" + torch_version + ".dist-info");
  write_file(record / "METADATA",
             "Metadata-Version: 2.1\nName: torch\nVersion: " + torch_version + "\n");
  Requirements usual;
  Requirements alone;
  Requirements compiled;
  for (const Requirement& each : dependencies.requirements) {
    const bool compiles = fs::is_directory(each.local) && builds_against_torch(each.local);
    Requirements& installed = each.alone ? alone : usual;
    (compiles ? compiled : installed).push_back(each);
  }
  Installer installer(pip, torch_version, dependencies);
  installer.install(usual);
  installer.install(alone, {"--no-deps"});
  for (const Requirement& project : compiled) installer.install_copy(project);
  fs::remove_all(record);
  Strings notes = installer.notes();
  Command check{.arguments = pip, .variables = clean_variables()};
  check.arguments.emplace_back("check");
  static const Pattern unsuitable(R"((?m)^(torch \S+ has requirement .*, but you have (\S+) .*)$)");
  for (const std::string& line : lines_of(capture(check).output)) {
    const std::optional<Strings> found = unsuitable.groups_in(line);
    if (found && was_brought(found->back(), site)) notes.push_back(found->front());
  }
  return notes;
}

}  // namespace torchrepro
