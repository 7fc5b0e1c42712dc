// `torchrepro env` lists, installs and removes environments.

#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.hpp"
#include "commands/flags.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "json/result_json.hpp"
#include "options/project_defaults.hpp"
#include "options/values.hpp"
#include "reporters/progress_reporter.hpp"

namespace torchrepro::cli {
namespace {

struct EnvOptions {
  Strings names;
  std::string index_url;
  std::string cuda;
  std::string json;
  double days = 30;
};

Strings ids_named(const std::string& name, const Strings& ids) {
  if (contains(ids, name)) return {name};
  Strings named;
  const bool looks_like_id = name.find('-') < name.find(':') && !fs::exists(name);
  for (const TorchRequest& request :
       looks_like_id ? std::vector<TorchRequest>{} : parse_requests({name})) {
    for (const std::string& id : ids) {
      if (names_id(request, id)) named.push_back(id);
    }
  }
  if (named.empty())
    throw UsageError(fmt::format("{} is not installed{}", name, suggestion(name, ids)));
  return named;
}

bool is_base_python(const std::string& id) { return id.starts_with("python-"); }

// Each venv's python is a link into the base Python, so that is removed only after every venv.
bool is_still_needed(const Cache& cache, const std::string& id) {
  const std::vector<CacheEntry> entries = cache.entries();
  return is_base_python(id) && std::ranges::any_of(entries, [](const CacheEntry& entry) {
           return entry.id.starts_with("pip-") || entry.id.starts_with("wheel-") ||
                  entry.id.starts_with("nightly-");
         });
}

bool remove_environment(const Cache& cache, const std::string& id) {
  const bool removed = !is_still_needed(cache, id) && cache.remove(id);
  print_output(removed ? "removed " + id + "\n" : "kept " + id + ": it is in use\n");
  return removed;
}

// An id starts with its source and version, as in conda-2.8.0. A path's or wheel's has no version.
std::optional<Version> version_of(const CacheEntry& entry) {
  const Strings parts = split(entry.id + "-", '-');
  return parts[0] == "path" || parts[0] == "wheel" ? std::nullopt : Version::parse(parts[1]);
}

Json environments_to_json(const Cache& cache, const std::vector<CacheEntry>& entries) {
  Json environments = Json::array();
  for (const CacheEntry& entry : entries) {
    const std::optional<Version> version = version_of(entry);
    environments.push_back({{"id", entry.id},
                            {"source", split(entry.id, '-').front()},
                            {"version", version ? Json(version->text()) : Json()},
                            {"prefix", cache.install_folder(entry.id).string()},
                            {"complete", entry.complete},
                            {"idle_days", entry.idle_days},
                            {"summary", entry.summary}});
  }
  return {{"schema", kSchema},
          {"folder", cache.install_folder("").parent_path().string()},
          {"environments", environments}};
}

int run_env_list(const EnvOptions& options) {
  require_writable(options.json);
  const Cache cache(cache_folder());
  std::vector<CacheEntry> entries = cache.entries();
  std::ranges::stable_sort(entries, {}, version_of);
  write_json(options.json, environments_to_json(cache, entries));
  if (options.json == "-") return 0;
  std::vector<Strings> rows = {{"id", "last used", "holds"}};
  for (const CacheEntry& entry : entries) {
    const auto days = static_cast<size_t>(std::max(entry.idle_days, 0.0));
    rows.push_back({printable(entry.id), days == 0 ? "today" : count_of(days, "day") + " ago",
                    entry.complete ? entry.summary : "an unfinished install"});
  }
  print_output(fmt::format("{} {}\n",
                           entries.empty() ? "nothing is installed in" : align(rows) + "\nin",
                           cache.install_folder("").string()));
  return 0;
}

int run_env_install(const Project& project, const EnvOptions& options) {
  const std::vector<TorchRequest> requests =
      parse_requests(options.names.empty() ? default_torch(project) : options.names);
  ProgressReporter progress;
  EnvironmentManager manager(Cache(cache_folder()), progress,
                             {.nightly_index = nightly_index(options.index_url),
                              .gpus = share(GpuSet{.driver = driver_of(options.cuda)}),
                              .only_for_gpus = !options.cuda.empty()});
  std::vector<Strings> rows;
  int status = 0;
  for (const ResolvedTorch& choice : manager.choose(requests)) {
    const PreparedEnvironment prepared = manager.prepare(choice);
    if (const std::optional<Environment>& ready = prepared.environment) {
      rows.push_back({ready->facts.id, ready->facts.path});
    } else {
      progress.note(prepared.error + prepared.skip_reason);
    }
    if (!prepared.error.empty() || prepared.suits_no_gpu) status = kExitError;
  }
  progress.clear();
  print_output(align(rows));
  return status;
}

int run_env_remove(const EnvOptions& options) {
  const Cache cache(cache_folder());
  Strings ids;
  for (const CacheEntry& entry : cache.entries()) ids.push_back(entry.id);
  Strings chosen;  // Every name is checked before anything is removed.
  for (const std::string& name : options.names) {
    for (const std::string& id : ids_named(name, ids)) add_once(chosen, id);
  }
  std::stable_partition(chosen.begin(), chosen.end(), std::not_fn(is_base_python));
  int status = 0;
  for (const std::string& id : chosen) {
    if (!remove_environment(cache, id)) status = kExitError;
  }
  return status;
}

int run_env_prune(const EnvOptions& options) {
  const Cache cache(cache_folder());
  std::vector<CacheEntry> entries = cache.entries();
  std::stable_partition(entries.begin(), entries.end(),
                        [](const CacheEntry& entry) { return !is_base_python(entry.id); });
  bool found_any = false;
  for (const CacheEntry& entry : entries) {
    if (!entry.complete || entry.idle_days >= options.days) {
      remove_environment(cache, entry.id);
      found_any = true;
    } else if (const size_t files = cache.prune_builds(entry.id, options.days); files > 0) {
      print_output(fmt::format("removed {} of {}\n", count_of(files, "old build file"), entry.id));
      found_any = true;
    }
  }
  if (!found_any) print_output("nothing to prune\n");
  return 0;
}

}  // namespace

void add_env_command(CLI::App& app, Invocation& invocation) {
  auto& options = invocation.make_options<EnvOptions>();
  CLI::App& env = *app.add_subcommand("env", "Manage the installed torch environments");
  env.require_subcommand(0, 1);
  env.callback([&] {
    if (!invocation.action) invocation.action = [&options] { return run_env_list(options); };
  });
  add_examples(env, {"env install 2.10,2.14", "env list", "env prune"});

  CLI::App& list = *env.add_subcommand("list", "List the installed environments");
  add_json(list, options.json);
  add_examples(list, {"env list"});

  CLI::App& install = *env.add_subcommand("install", "Install versions ahead of a run");
  install
      .add_option("versions", options.names,
                  "Torch versions to install. " + std::string(kTorchHelp))
      ->type_name("");
  add_index_url(install, options.index_url);
  add_text(install, "--cuda", "VERSION", options.cuda,
           "Install CUDA builds that suit a driver with this CUDA version");
  add_examples(install, {"env install 2.10,2.14", "env install all --cuda 12.8"});
  set_project_action(install, invocation, options, run_env_install);

  CLI::App& remove = *env.add_subcommand("remove", "Remove environments and their builds");
  remove
      .add_option("names", options.names,
                  "Ids from `env list`, or versions such as 2.8, 2.8.0, pip:2.8")
      ->type_name("")
      ->required();
  add_examples(remove, {"env remove 2.8 pip:2.11.0"});
  set_action(remove, invocation, options, run_env_remove);

  CLI::App& prune = *env.add_subcommand(
      "prune", "Remove unfinished installs, and unused environments and builds");
  add_number(prune, "--days", options.days, 0, 100'000,
             "Remove what has not been used for N days (default: 30)");
  add_examples(prune, {"env prune --days 7"});
  set_action(prune, invocation, options, run_env_prune);
}

}  // namespace torchrepro::cli
