#include "envs/environment_manager.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "envs/installed_packages.hpp"
#include "envs/probe.hpp"
#include "envs/shared_files.hpp"
#include "resolve/companions.hpp"
#include "resolve/cuda_compatibility.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"
#include "util/interrupt.hpp"

namespace torchrepro {
namespace {

bool is_wheel(const ResolvedTorch& choice) { return choice.path.extension() == ".whl"; }

std::string describe_install(const ResolvedTorch& choice) {
  if (is_wheel(choice)) return choice.path.filename();
  if (choice.source == Source::kNightly) return "the nightly " + choice.label;
  if (!choice.build.empty())
    return fmt::format("torch {}+{} (up to 6 GB)", choice.label, choice.build);
  Strings with = choice.companions;
  if (!choice.python.empty()) with.push_back("Python " + choice.python);
  return fmt::format("torch {}{} from {}", choice.label,
                     with.empty() ? "" : " with " + join(with, " and "),
                     choice.source == Source::kConda ? "conda-forge (about 1.6 GB)"
                                                     : "the pip index (up to 6 GB)");
}

void require_version(const ResolvedTorch& choice, const Environment& environment) {
  if (choice.source == Source::kPath || environment.version.base() == choice.version.base()) return;
  throw Error(fmt::format("asked for torch {}, but {} imports {} from {}", choice.label,
                          environment.interpreter.string(), environment.facts.version,
                          environment.torch_folder.string()));
}

// Returns the torch version in an id such as conda-2.8.0 or pip-2.8.0-INDEX. If `source` is
// given, an id from another source has no version.
std::optional<Version> version_in(const std::string& id, std::optional<Source> source) {
  const Strings parts = split(id, '-');
  const bool from_source = source
                               ? parts[0] == name_of(*source)
                               : parts[0] != "python" && parts[0] != "path" && parts[0] != "wheel";
  return from_source && parts.size() > 1 ? Version::parse(parts[1]) : std::nullopt;
}

std::string id_of_path(const fs::path& path) {
  if (path.extension() != ".whl") return "path-" + fingerprint({path}).substr(0, 8);
  const auto written = fs::last_write_time(path).time_since_epoch().count();
  return "wheel-" + fingerprint({path, std::to_string(written)}).substr(0, 8);
}

// Returns the site-packages of a venv, and nothing for another kind of folder.
std::vector<fs::path> sites_of_venv(const fs::path& folder) {
  std::vector<fs::path> sites;
  if (!fs::exists(folder / "pyvenv.cfg")) return sites;
  std::error_code removed;
  for (const fs::path& python : fs::directory_iterator(folder / "lib", removed)) {
    if (fs::is_directory(python / "site-packages")) sites.push_back(python / "site-packages");
  }
  return sites;
}

// pip copies every file. uv links them, but only from a cache that is on this disk and still there.
void share_with_other_venvs(const Cache& cache, const fs::path& venv) {
  std::vector<fs::path> others;
  for (const CacheEntry& entry : cache.entries()) {
    if (entry.complete) append(others, sites_of_venv(cache.install_folder(entry.id)));
  }
  for (const fs::path& site : sites_of_venv(venv)) share_identical_files(site, others);
}

}  // namespace

bool names_id(const TorchRequest& request, const std::string& id) {
  if (request.kind == TorchRequest::Kind::kPath) return id == id_of_path(request.path);
  const std::optional<Version> version = version_in(id, request.source);
  return version && request.covers(*version);
}

EnvironmentManager::EnvironmentManager(Cache cache, Status& status, EnvironmentSettings settings)
    : cache_(std::move(cache)), status_(&status), settings_(std::move(settings)) {}

std::unique_ptr<EnvironmentProvider> EnvironmentManager::for_another_thread() const {
  auto other = std::make_unique<EnvironmentManager>(cache_, *status_, settings_);
  other->conda_ = conda_;
  other->pips_ = pips_;
  other->choices_ = choices_;
  other->project_ = project_;
  other->project_error_ = project_error_;
  return other;
}

std::vector<ResolvedTorch> EnvironmentManager::choose(const std::vector<TorchRequest>& requests) {
  std::vector<ResolvedTorch> choices;
  for (const TorchRequest& request : requests) {
    const bool names_a_build =
        request.kind != TorchRequest::Kind::kPath && request.text.find('+') != std::string::npos;
    if (names_a_build && !request.text.ends_with("+cpu")) {
      status_->note("warning: the build in " + request.text +
                    " is ignored; to test a particular build, give its path");
    }
    for (ResolvedTorch& choice : resolve(request, *this)) {
      choice.source_was_named = request.source.has_value();
      if (!choice.warning.empty()) status_->note("warning: " + choice.warning);
      const auto same = [&choice](const ResolvedTorch& other) { return choice.is_same_as(other); };
      if (std::ranges::none_of(choices, same)) choices.push_back(choice);
    }
  }
  pin_project_for(choices);
  for (ResolvedTorch& choice : choices) choice = with_a_build(choice);
  return choices;
}

const Listing& EnvironmentManager::available(Source source) {
  if (!listings_.contains(source)) listings_[source] = list(source);
  return listings_.at(source);
}

Listing EnvironmentManager::list(Source source) {
  try {
    if (source != Source::kConda) {
      const Activity asking(*status_,
                            "asking the " + name_of(source) + " index for its torch versions");
      if (source == Source::kNightly && settings_.only_for_gpus)
        return {.versions = cuda_nightlies()};
      return {.versions = pip().torch_versions(index_of({.source = source}))};
    }
    if (settings_.only_for_gpus)
      return {.state = Listing::State::kNoInstaller, .problem = kNoCudaFromConda};
    if (!conda_) {
      return {.state = Listing::State::kNoInstaller,
              .problem = "none of micromamba, mamba and conda is on PATH"};
    }
    const Activity asking(*status_, "asking conda-forge for its torch versions");
    Listing listing;
    for (const CondaBuild& build : conda_->cpu_builds()) listing.versions.push_back(build.version);
    return listing;
  } catch (const std::exception& problem) {
    return {.state = Listing::State::kFailed, .problem = problem.what()};
  }
}

std::vector<Version> EnvironmentManager::installed(Source source) {
  std::vector<Version> versions;
  if (settings_.only_for_gpus && source == Source::kConda) return versions;
  for (const CacheEntry& entry : cache_.entries()) {
    const std::optional<Version> version = version_in(entry.id, source);
    if (!version || !cache_.has(entry.id)) continue;
    try {
      const ResolvedTorch choice = {.source = source, .version = *version};
      if (needs_a_cuda_build(choice) ? installed_cuda_build(choice).has_value()
                                     : id_of(choice) == entry.id) {
        add_once(versions, *version);
      }
    } catch (const Error&) {
      return {};  // pip's settings cannot be read. list() reports the reason.
    }
  }
  return versions;
}

std::string EnvironmentManager::index_of(const ResolvedTorch& choice) const {
  if (!choice.build.empty()) return cuda_index(choice.source);
  return choice.source == Source::kNightly ? settings_.nightly_index : "";
}

std::string EnvironmentManager::id_of(const ResolvedTorch& choice) {
  if (choice.source == Source::kPath) {
    const std::string id = id_of_path(choice.path);
    return is_wheel(choice) ? id + variant_of_id(choice, id) : id;
  }
  std::string tag;
  if (choice.source == Source::kPip) tag = pip().index_tag();
  if (choice.source == Source::kNightly && settings_.nightly_index != kPyTorchNightlies) {
    tag = fingerprint({without_credentials(settings_.nightly_index)}).substr(0, 8);
  }
  if (!choice.build.empty()) {
    if (choice.source == Source::kPip) tag.clear();  // The configured index is not used for it.
    tag = choice.build + (tag.empty() ? "" : "-" + tag);
  }
  const std::string id =
      name_of(choice.source) + "-" + choice.version.text() + (tag.empty() ? "" : "-" + tag);
  return id + variant_of_id(choice, id);
}

Environment EnvironmentManager::install_and_probe(const ResolvedTorch& choice,
                                                  const std::string& id) {
  const Variables own_packages_only = {{"PYTHONNOUSERSITE", "1"}};
  if (choice.source != Source::kConda)
    pip_for(choice.python);  // This marks the venv's base Python as in use.
  cache_.install_once(id, *status_, [&](const fs::path& folder) {
    const Activity installing(*status_, "installing " + describe_install(choice));
    if (choice.source != Source::kConda) {
      const std::string name = choice.label + (choice.build.empty() ? "" : "+" + choice.build);
      Strings packages = {is_wheel(choice) ? choice.path.string() : "torch==" + name};
      for (const std::string& companion : choice.companions)
        packages.push_back(companion_requirement(companion, choice.version));
      const std::optional<Downloads> downloads = cache_.downloads_for(id);
      pip_for(choice.python)
          .install({.requirements = packages,
                    .constraints = companion_constraints(choice),
                    .index = index_of(choice),
                    .downloads = downloads ? downloads->folder : fs::path()},
                   folder);
      share_with_other_venvs(cache_, folder);
    } else if (conda_) {
      conda_->install_torch(choice.version, choice.python, choice.companions, folder);
    }
    const Environment fresh = probe(folder, own_packages_only, cache_.builds_folder(id));
    require_version(choice, fresh);
    if (const std::string why = why_companions_do_not_load(fresh.interpreter, choice.companions);
        !why.empty())
      throw Error(fmt::format("cannot use {}: {}", describe_install(choice), why));
    return fmt::format("torch {}, Python {}", fresh.facts.version, fresh.facts.python);
  });
  // Probe in every run, so that a damaged install is an `error` and not a regression in each case.
  Variables variables = settings_.passed_on;
  variables.insert(own_packages_only.begin(), own_packages_only.end());
  try {
    Environment environment = probe(cache_.install_folder(id), variables, cache_.builds_folder(id));
    require_version(choice, environment);
    environment.managed = true;
    for (const auto& [name, version] : packages_in(environment.site_folders)) {
      if (contains(choice.companions, name)) environment.facts.packages[name] = version;
    }
    return environment;
  } catch (const Error& problem) {
    throw_if_interrupted();
    throw Error(fmt::format("{}\nIf the install is damaged, run: torchrepro env remove {}",
                            problem.what(), id));
  }
}

PreparedEnvironment EnvironmentManager::prepare(ResolvedTorch choice) {
  PreparedEnvironment prepared{.label = choice.label,
                               .error = choice.error,
                               .skip_reason = choice.gap,
                               .suits_no_gpu = choice.gap == kNoCudaFromConda};
  if (!choice.error.empty() || !choice.gap.empty()) return prepared;
  try {
    throw_if_interrupted();
    choice = with_a_build(choice);
    if (!choice.error.empty()) throw Error(choice.error);
    if (needs_a_cuda_build(choice)) choice = cuda_build(choice);
    if (!choice.gap.empty())
      return {.label = choice.label, .skip_reason = choice.gap, .suits_no_gpu = true};
    const std::string id = id_of(choice);
    in_use_.push_back(cache_.use(id));
    Environment environment =
        choice.source == Source::kPath && !is_wheel(choice)
            ? probe(choice.path, settings_.passed_on, cache_.builds_folder(id))
            : install_and_probe(choice, id);
    if (choice.python_is_required && !environment.interpreter.empty() &&
        minor_python_of(environment.facts) != choice.python) {
      throw Error(fmt::format("--python asks for {}, but {} has Python {}", choice.python,
                              choice.label, environment.facts.python));
    }
    choices_[id] = choice;
    environment.facts.id = id;
    environment.facts.source = name_of(choice.source);
    environment.builds = cache_.builds_folder(id);
    prepared.label = environment.version.text();
    prepared.environment = environment;
  } catch (const ImportFailure& problem) {
    prepared.error = problem.what();
    prepared.does_not_import = choice.source == Source::kPath;
  } catch (const std::exception& problem) {
    prepared.error = problem.what();
  }
  return prepared;
}

bool EnvironmentManager::needs_install(const ResolvedTorch& wanted) {
  try {
    const ResolvedTorch choice = with_a_build(wanted);
    if (!choice.error.empty() || !choice.gap.empty()) return false;
    if (needs_a_cuda_build(choice)) return !installed_cuda_build(choice);
    return (choice.source != Source::kPath || is_wheel(choice)) && !cache_.has(id_of(choice));
  } catch (const Error&) {
    return true;  // prepare() reports the error.
  }
}

Strings EnvironmentManager::conda_pythons_for(const Version& a, const Version& b) {
  if (!conda_ || available(Source::kConda).state != Listing::State::kAnswered) return {};
  return pythons_for_both(a, b, conda_->cpu_builds());
}

}  // namespace torchrepro
