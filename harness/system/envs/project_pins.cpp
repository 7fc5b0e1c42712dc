#include "envs/project_pins.hpp"

#include <fmt/format.h>

#include <tuple>

#include "envs/overlay_pip.hpp"
#include "envs/pip.hpp"
#include "envs/requirements.hpp"
#include "host/files.hpp"
#include "resolve/companions.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"
#include "util/json.hpp"
#include "util/pattern.hpp"
#include "util/secrets.hpp"

namespace torchrepro {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PackageList, versions, urls, folders)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProjectPins, python, torch, torch_is_pinned, packages,
                                   companions, hashed, warning)

namespace {

// The newest patch is meant, and uv would take "3.12" for 3.12.0.
Strings for_python(const std::string& minor) { return {"--python-version", minor + ".99"}; }

std::string without_build(const std::string& version) {
  return version.substr(0, version.find('+'));
}

class PinResolver {
 public:
  PinResolver(const ProjectFiles& files, const PinsRequest& request, const Uv& uv, fs::path python)
      : files_(&files), request_(&request), uv_(&uv), interpreter_(std::move(python)) {}

  ProjectPins resolve() {
    if (files_->lock.filename() == "uv.lock") export_lock();
    const Strings pythons = possible_pythons();
    const auto usual = std::ranges::find_if(pythons, [&](const std::string& python) {
      return pythons.size() == 1 ||
             has_wheels(files_->lock.empty() ? files_->exact : locked(python).versions, python);
    });
    ProjectPins pins = pins_for(usual == pythons.end() ? pythons.front() : *usual);
    // Where the project leaves the choice, one that conda-forge has avoids pip's large builds.
    const Strings shared =
        pythons.size() > 1 ? request_->conda_pythons(pins.companions) : Strings();
    for (const std::string& python : contains(shared, pins.python) ? Strings() : pythons) {
      const Strings& tested = files_->tested_pythons;
      if (!tested.empty() && !contains(tested, python)) continue;
      if (contains(shared, python) && has_wheels(pins.packages.versions, python))
        return pins_for(python);
    }
    return pins;
  }

 private:
  [[nodiscard]] Strings possible_pythons() const {
    if (!request_->python.empty()) return {request_->python};
    if (!files_->python.empty()) return {files_->python};
    Strings pythons = {"3.12", "3.13", "3.11", "3.14",
                       "3.10", "3.9",  "3.15"};  // The best is first.
    std::erase_if(pythons, [this](const auto& each) { return !files_->allows_python(each); });
    if (pythons.empty()) {
      throw Error(fmt::format("the project requires Python {}; choose one with --python",
                              files_->requires_python->text()));
    }
    return pythons;
  }

  [[nodiscard]] bool has_wheels(const Variables& versions, const std::string& python) const {
    Strings lines = files_->index_options;
    for (const auto& [name, version] : versions) {
      if (!is_part_of_torch(name) && !is_companion(name))
        lines.push_back(fmt::format("{}=={}", name, version));
    }
    Strings arguments = for_python(python);
    append(arguments, {"--no-deps", "--no-build"});
    return lines.size() == files_->index_options.size() ||
           uv_->compile(lines, {}, {}, arguments, interpreter_).status.ok();
  }

  void export_lock() {
    Strings arguments = {"export", "--frozen", "--quiet"};
    if (files_->is_workspace) arguments.emplace_back("--all-packages");
    for (const std::string& name : files_->extras) append(arguments, {"--extra", name});
    for (const std::string& name : files_->groups) append(arguments, {"--group", name});
    for (const char* format : {"pylock.toml", "requirements.txt"}) {
      Strings each = arguments;
      append(each, {"--format", format, "--output-file", scratch_.path() / format});
      std::ignore = uv_->require(each, interpreter_, "read " + files_->lock.string());
    }
    pylock_ = scratch_.path() / "pylock.toml";
  }

  // Only this output of uv's has both the markers applied and each package's URL.
  [[nodiscard]] PackageList locked(const std::string& python) const {
    Strings arguments = {"pip",
                         "install",
                         "--dry-run",
                         "--requirement",
                         pylock_,
                         "--target",
                         scratch_.path() / "empty"};
    append(arguments, for_python(python));
    const std::string purpose = fmt::format("read {} for Python {}", files_->lock.string(), python);
    PackageList packages;
    for (const std::string& line :
         lines_of(uv_->require(arguments, interpreter_, purpose).errors)) {
      if (line.starts_with(" + ")) packages.add(line.substr(3), files_->folder);
    }
    // A pylock.toml need not list the project itself.
    if (files_->is_package && files_->lock.filename() != "uv.lock")
      add_once(packages.folders, files_->folder.string());
    return packages;
  }

  [[nodiscard]] Captured compile(const std::string& python, const Strings& extras,
                                 const std::string& torch, const Strings& overrides) const {
    Strings lines = files_->index_options;
    Strings arguments = for_python(python);
    for (const Requirement& each : files_->requirements.requirements)
      lines.push_back(each.local.empty() ? each.text : file_url(each.local) + each.text);
    const fs::path constraints = scratch_.path() / "constraints.txt";
    write_file(constraints, join(files_->requirements.constraints, "\n"));
    lines.push_back("--constraint " + file_url(constraints));
    if (!torch.empty()) lines.push_back(torch);
    if (files_->is_package) {
      lines.push_back(fmt::format("--editable {}{}", file_url(files_->folder),
                                  extras.empty() ? "" : "[" + join(extras, ",") + "]"));
    } else if (files_->has_static_metadata) {
      arguments.emplace_back("pyproject.toml");
      for (const std::string& name : extras) append(arguments, {"--extra", name});
    }
    for (const std::string& name : files_->groups) append(arguments, {"--group", name});
    Captured isolated = uv_->compile(lines, files_->preferred, overrides, arguments, interpreter_);
    if (isolated.status.ok() || !builds_against_torch(files_->folder)) return isolated;
    arguments.emplace_back("--no-build-isolation");
    return uv_->compile(lines, files_->preferred, overrides, arguments,
                        request_->python_with_torch());
  }

  // Returns the requirement that makes the resolution suit the run's oldest torch, or else the
  // project's own.
  [[nodiscard]] std::string torch_requirement() const {
    const std::string version = request_->torch.empty() ? pinned_torch() : request_->torch;
    if (!version.empty()) return "torch==" + version;
    const Strings& left_out = files_->requirements.left_out;
    const auto own = std::ranges::find_if(left_out, [](const std::string& line) {
      return package_name(line.substr(0, line.find_first_of(" [<>=!~;@"))) == "torch";
    });
    return own == left_out.end() ? "" : *own;
  }

  [[nodiscard]] std::string pinned_torch() const {
    for (const Variables* versions : {&files_->exact, &files_->preferred}) {
      if (versions->contains("torch")) return without_build(versions->at("torch"));
    }
    return "";
  }

  [[nodiscard]] PackageList unlocked(const std::string& python, const Strings& extras) const {
    Captured resolved = compile(python, extras, torch_requirement(), {});
    const std::string torch = request_->torch.empty() ? pinned_torch() : request_->torch;
    // The project may pin another torch, or the index may not have this one.
    if (!resolved.status.ok() && !torch.empty()) {
      resolved = compile(python, extras, "",
                         {requirement_for_installed(scratch_.path(), "torch", torch, {}),
                          "torchvision", "torchaudio", "torchcodec"});
    }
    if (!resolved.status.ok()) {
      throw Error(fmt::format("cannot resolve the dependencies of {} for Python {}: uv {}",
                              files_->folder.string(), python, resolved.describe_failure()));
    }
    PackageList packages;
    for (const std::string& line : lines_of(resolved.output)) {
      if (!line.starts_with("torch @ ")) packages.add(line, files_->folder);
    }
    if (!torch.empty()) packages.versions["torch"] = torch;
    return packages;
  }

  [[nodiscard]] PackageList with_test_extras(const std::string& python) const {
    PackageList packages = unlocked(python, files_->extras);
    if (files_->fallback_extras.empty()) return packages;
    Strings others = files_->extras;
    std::erase_if(others, [](const std::string& name) { return name.starts_with("test"); });
    if (unlocked(python, others).versions != packages.versions) return packages;
    append(others, files_->fallback_extras);
    return unlocked(python, others);
  }

  [[nodiscard]] Strings hashed_requirements() const {
    Strings lines;
    for (const Requirement& each : files_->requirements.requirements) lines.push_back(each.text);
    if (const fs::path exported = scratch_.path() / "requirements.txt"; fs::exists(exported))
      append(lines, lines_of(replace_all(read_file(exported), "\\\n", " ")));
    std::erase_if(lines, [](const auto& line) { return line.find("--hash") == std::string::npos; });
    return lines;
  }

  [[nodiscard]] ProjectPins pins_for(const std::string& python) const {
    ProjectPins pins{.python = python,
                     .torch_is_pinned = !files_->lock.empty() || !pinned_torch().empty(),
                     .packages = files_->lock.empty() ? with_test_extras(python) : locked(python),
                     .hashed = hashed_requirements()};
    Variables& versions = pins.packages.versions;
    if (versions.contains("torch")) pins.torch = without_build(versions.at("torch"));
    // A project may get torch or a companion from a URL.
    std::erase_if(pins.packages.urls, [&versions](const std::string& line) {
      const std::string name = package_name(line.substr(0, line.find(' ')));
      if (is_companion(name)) versions[name] = "";
      return is_companion(name) || is_part_of_torch(name);
    });
    for (const auto& [name, version] : versions) {
      if (is_companion(name)) pins.companions.push_back(name);
    }
    std::erase_if(versions, [](const auto& entry) {
      return is_companion(entry.first) || is_part_of_torch(entry.first);
    });
    return pins;
  }

  const ProjectFiles* files_;
  const PinsRequest* request_;
  const Uv* uv_;
  fs::path interpreter_;
  TempFolder scratch_;
  fs::path pylock_ = files_->lock;
};

ProjectFiles with_pins_as_preferences(ProjectFiles files) {
  for (Requirement& each : files.requirements.requirements) {
    const std::optional<ExactPin> pin = exact_pin_in(each.text);
    if (!pin || each.text.find(';') != std::string::npos ||
        each.text.find("--hash") != std::string::npos)
      continue;
    files.preferred[pin->name] = pin->version;
    each.text.erase(each.text.find("=="));
  }
  return files;
}

}  // namespace

void PackageList::add(const std::string& line, const fs::path& folder) {
  static const Pattern located(
      R"(^(?:-e +)?(?:[\w.-]+(?:\[[^\]]*\])? @ )?(.*?)(?:\[[\w,.-]*\])?$)");
  // uv writes this form for a package whose version it has cached.
  static const Pattern installed_from(R"(^([\w.-]+)==\S+ \(from (.*)\)$)");
  const std::string text = installed_from.replace_in(trim(line), R"(\1 @ \2)");
  if (text.empty() || text.starts_with('#') || text.starts_with("--")) return;
  if (const std::optional<ExactPin> pin = exact_pin_in(text)) {
    versions[pin->name] = pin->version;
    return;
  }
  const std::string place = located.groups_in(text).value_or(Strings{text}).front();
  if (place.starts_with("file://")) {
    add_once(folders, absolute_path(path_of_file_url(place)).string());
  } else if (place.find("://") == std::string::npos) {
    add_once(folders, absolute_path(folder / place).string());
  } else {
    urls.push_back(text);
  }
}

ProjectPins pins_of(const ProjectFiles& files, const PinsRequest& request, const Uv& uv,
                    const fs::path& python) {
  try {
    return PinResolver(files, request, uv, python).resolve();
  } catch (const Error& problem) {
    throw_if_interrupted();
    // A package's requirements.txt is often older than its metadata, and pip would install the two
    // one after the other.
    const ProjectFiles loose = with_pins_as_preferences(files);
    if (!files.is_package || loose.preferred == files.preferred ||
        std::string(problem.what()).find("No solution found") == std::string::npos)
      throw;
    ProjectPins pins = PinResolver(loose, request, uv, python).resolve();
    Strings moves;
    for (const auto& [name, version] : pins.packages.versions) {
      if (files.exact.contains(name) && files.exact.at(name) != version)
        moves.push_back(fmt::format("{} {} in place of {}", name, version, files.exact.at(name)));
    }
    pins.warning = "the project's own pins cannot all be met, so it gets " + join(moves, ", ");
    return pins;
  }
}

std::optional<ProjectPins> read_pins(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  try {
    touch(file);
    return nlohmann::json::parse(read_file(file)).get<ProjectPins>();
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;  // The project is resolved again.
  }
}

void write_pins(const fs::path& file, const ProjectPins& pins) {
  const std::string text = nlohmann::json(pins).dump();
  if (redacted(text) == text) write_file(file, text);  // A URL may hold a password.
}

}  // namespace torchrepro
