#include "envs/overlay_project.hpp"

#include <fmt/format.h>

#include "envs/installed_packages.hpp"
#include "envs/overlay_pip.hpp"
#include "envs/pip.hpp"
#include "envs/requirements.hpp"
#include "host/files.hpp"
#include "resolve/companions.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

std::string name_in(const std::string& requirement) {
  return package_name(requirement.substr(0, requirement.find_first_of(" ([<>=!~;@")));
}

class ProjectInstaller {
 public:
  ProjectInstaller(const Environment& base, const ResolvedProject& project,
                   const Dependencies& dependencies, Uv uv, fs::path python)
      : base_(&base),
        project_(&project),
        dependencies_(&dependencies),
        uv_(std::move(uv)),
        python_(std::move(python)),
        in_base_(packages_in(base.site_folders)) {}

  // Returns warnings for the user.
  Strings install() {
    PackageList packages = resolve();
    append(packages.urls, project_->pins.packages.urls);
    for (const std::string& folder : project_->pins.packages.folders)
      add_once(packages.folders, folder);
    Strings lines = packages.urls;
    for (const auto& [name, version] : packages.versions) lines.push_back(line_for(name, version));
    install_lines(lines, {"--no-deps"}, "install the project's dependencies");
    for (const std::string& folder : packages.folders) install_local(folder);
    return warnings_;
  }

 private:
  // Returns torch, its parts and its companions as requirements that only the base can meet.
  [[nodiscard]] Strings provided() const {
    Variables versions = in_base_;
    versions["torch"] = base_->version.text();
    Strings lines;
    for (const auto& [name, version] : versions) {
      if (!is_part_of_torch(name) && !is_companion(name)) continue;
      Strings needs = requirements_of(name, base_->site_folders);
      std::erase_if(needs, [](const auto& need) { return is_part_of_torch(name_in(need)); });
      lines.push_back(requirement_for_installed(scratch_.path(), name, version, needs));
    }
    return lines;
  }

  [[nodiscard]] Strings wanted() const {
    Strings lines = project_->files.index_options;
    append(lines, dependencies_->options);
    Strings named;
    for (const Requirement& each : dependencies_->requirements) {
      lines.push_back(each.local.empty() ? each.text : file_url(each.local) + each.text);
      named.push_back(name_in(each.text));
    }
    // Without a lower bound, uv would go back to a release so old that it sets no limit on torch.
    const bool may_go_back = base_->version.base() < Version::parse(project_->pins.torch);
    for (const auto& [name, version] : project_->pins.packages.versions)
      lines.push_back(may_go_back || contains(named, name) ? name
                                                           : fmt::format("{}>={}", name, version));
    for (const std::string& name : project_->pins.companions) {
      if (!in_base_.contains(name)) lines.push_back(companion_requirement(name, base_->version));
    }
    // Each torch is installed with a numpy, which would otherwise move with it.
    if (base_->managed) lines.emplace_back("numpy");
    if (dependencies_->project->needs_pytest) lines.emplace_back("pytest");
    return lines;
  }

  PackageList resolve() {
    const Variables& preferred = project_->pins.packages.versions;
    Strings overrides;
    for (const auto& [name, version] : dependencies_->pins)
      overrides.push_back(fmt::format("{}=={}", name, version));
    Strings lines = wanted();
    append(lines, overrides);
    append(lines, provided());
    Captured resolved = uv_.compile(lines, preferred, overrides, {}, python_);
    if (!resolved.status.ok()) {
      warnings_.push_back(
          fmt::format("a dependency does not accept torch {}, and runs on it all the same: {}",
                      base_->version.text(), conflict_in(resolved.errors)));
      append(overrides, provided());
      resolved = uv_.compile(lines, preferred, overrides, {}, python_);
    }
    // The project's settings for uv may themselves constrain torch.
    if (!resolved.status.ok()) {
      Captured bare = uv_.compile(lines, preferred, overrides, {"--no-config"}, python_);
      if (!bare.status.ok()) fail("resolve the project's dependencies", resolved);
      resolved = std::move(bare);
      warnings_.back() = "the project's settings for uv do not suit this torch, and were left out";
    }
    PackageList packages;
    for (const std::string& line : lines_of(resolved.output)) {
      if (line.find(" @ " + file_url(scratch_.path())) == std::string::npos)
        packages.add(line, project_->files.folder);
    }
    note_moves(packages.versions);
    return packages;
  }

  static std::string conflict_in(const std::string& errors) {
    static const Pattern reason(R"(Because ([^\n]*))");
    return shortened(reason.groups_in(errors).value_or(Strings{first_line(errors)}).front(), 300);
  }

  void note_moves(const Variables& versions) {
    Strings moves;
    for (const auto& [name, pinned] : project_->pins.packages.versions) {
      if (versions.contains(name) && versions.at(name) != pinned &&
          !dependencies_->pins.contains(name))
        moves.push_back(fmt::format("{} {} in place of {}", name, versions.at(name), pinned));
    }
    if (!moves.empty())
      warnings_.push_back(
          fmt::format("torch {} gets {}", base_->version.text(), join(moves, ", ")));
  }

  // uv checks a package against its hashes, if its line has any.
  [[nodiscard]] std::string line_for(const std::string& name, const std::string& version) const {
    std::string pin = fmt::format("{}=={}", name, version);
    for (const std::string& line : project_->pins.hashed) {
      const std::optional<ExactPin> hashed = exact_pin_in(line);
      if (hashed && hashed->name == name && hashed->version == version)
        return pin + " " + line.substr(line.find("--hash"));
    }
    return pin;
  }

  void install_lines(const Strings& requirements, Strings arguments,
                     const std::string& purpose) const {
    if (requirements.empty()) return;
    Strings lines = project_->files.index_options;
    append(lines, dependencies_->options);
    append(lines, requirements);
    const fs::path file = scratch_.path() / "requirements.txt";
    write_file(file, join(lines, "\n"));
    arguments.insert(arguments.begin(), {"pip", "install", "--requirement", file});
    if (const Captured done = uv_.run(arguments, python_); !done.status.ok()) fail(purpose, done);
  }

  void install_local(const fs::path& path) const {
    const std::string purpose = "install " + path.string();
    if (!fs::is_directory(path) || !builds_against_torch(path)) {
      install_lines({(fs::is_directory(path) ? "--editable " : "") + file_url(path)}, {"--no-deps"},
                    purpose);
      return;
    }
    const TempFolder folder;
    const fs::path copy = folder.path() / path.filename();
    copy_sources(path, copy);
    install_lines(build_requirements_of(path), {}, purpose);
    const Activity building(uv_.status(),
                            fmt::format("compiling {} against torch {}; this may take "
                                        "minutes",
                                        path.filename().string(), base_->version.text()));
    install_lines({file_url(copy)}, {"--no-deps", "--no-build-isolation"}, purpose);
  }

  [[noreturn]] void fail(const std::string& purpose, const Captured& attempt) const {
    throw Error(fmt::format("cannot {} beside torch {}, on Python {}: uv {}", purpose,
                            base_->version.text(), base_->facts.python,
                            attempt.describe_failure()));
  }

  const Environment* base_;
  const ResolvedProject* project_;
  const Dependencies* dependencies_;
  Uv uv_;
  fs::path python_;
  Variables in_base_;
  TempFolder scratch_;
  Strings warnings_;
};

}  // namespace

OverlayRecipe project_recipe(const Environment& base, const ResolvedProject& project,
                             const Dependencies& dependencies, std::function<Uv()> uv) {
  const PackageList& packages = project.pins.packages;
  Strings identity = {project.files.fingerprint, project.pins.torch};
  append(identity, packages.urls);
  for (const auto& [name, version] : packages.versions) append(identity, {name, version});
  Dependencies all = dependencies;
  for (const std::string& folder : packages.folders) all.requirements.push_back({.local = folder});
  append(identity, identity_of(base, all));
  return {.identity = identity,
          .is_project = true,
          .install = [&, uv = std::move(uv)](const fs::path& python, const fs::path& /*site*/) {
            return ProjectInstaller(base, project, dependencies, uv(), python).install();
          }};
}

}  // namespace torchrepro
