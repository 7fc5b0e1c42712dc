#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.hpp"
#include "envs/environment_manager.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "reporters/progress.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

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

// Each venv's python is a link into the base Python, which therefore goes last or not at all.
bool is_still_needed(const Cache& cache, const std::string& id) {
  const std::vector<CacheEntry> entries = cache.entries();
  return id == kBasePythonId &&
         std::any_of(entries.begin(), entries.end(), [](const CacheEntry& entry) {
           return entry.id.starts_with("pip-") || entry.id.starts_with("wheel-") ||
                  entry.id.starts_with("nightly-");
         });
}

bool remove(const Cache& cache, const std::string& id) {
  const bool removed = !is_still_needed(cache, id) && cache.remove(id);
  deliver("-", removed ? "removed " + id + "\n" : "kept " + id + ": it is in use\n");
  return removed;
}

}  // namespace

int env_list() {
  const Cache cache(cache_folder());
  std::vector<CacheEntry> entries = cache.entries();
  const auto version_of = [](const CacheEntry& entry) {
    return Version::parse(split(entry.id + "-", '-')[1]).value_or(Version{});
  };
  std::stable_sort(entries.begin(), entries.end(), [&](const CacheEntry& a, const CacheEntry& b) {
    return version_of(a) < version_of(b);
  });
  std::vector<Strings> rows = {{"id", "last used", "holds"}};
  for (const CacheEntry& entry : entries) {
    const auto days = static_cast<size_t>(std::max(entry.idle_days, 0.0));
    rows.push_back({printable(entry.id), days == 0 ? "today" : count_of(days, "day") + " ago",
                    entry.complete ? entry.summary : "an unfinished install"});
  }
  deliver("-",
          fmt::format("{} {}\n", entries.empty() ? "nothing is installed in" : align(rows) + "\nin",
                      cache.install_folder("").string()));
  return 0;
}

int env_install(const Strings& torch, const std::string& index_url, const std::string& cuda) {
  const std::vector<TorchRequest> requests = parse_requests(torch);
  const GpuSet gpus{.driver = driver_of(cuda)};
  std::vector<Strings> rows;
  int status = 0;
  {
    Progress progress;
    EnvironmentManager manager(
        Cache(cache_folder()), progress,
        {.nightly_index = nightly_index(index_url), .gpus = &gpus, .only_for_gpus = !cuda.empty()});
    for (const ResolvedTorch& choice : manager.choose(requests)) {
      const PreparedEnvironment prepared = manager.prepare(choice);
      if (const std::optional<Environment>& ready = prepared.environment) {
        rows.push_back({ready->facts.id, ready->facts.path});
      } else {
        progress.note(prepared.error + prepared.skip_reason);
      }
      if (!prepared.error.empty() || prepared.suits_no_gpu) status = kExitError;
    }
  }
  deliver("-", align(rows));
  return status;
}

int env_remove(const Strings& names) {
  const Cache cache(cache_folder());
  Strings ids;
  for (const CacheEntry& entry : cache.entries()) ids.push_back(entry.id);
  Strings chosen;  // all are checked before any is removed
  for (const std::string& name : names) {
    for (const std::string& id : ids_named(name, ids)) add_once(chosen, id);
  }
  std::stable_partition(chosen.begin(), chosen.end(),
                        [](const auto& id) { return id != kBasePythonId; });
  int status = 0;
  for (const std::string& id : chosen) {
    if (!remove(cache, id)) status = kExitError;
  }
  return status;
}

int env_prune(double days) {
  const Cache cache(cache_folder());
  std::vector<CacheEntry> entries = cache.entries();
  std::stable_partition(entries.begin(), entries.end(),
                        [](const CacheEntry& entry) { return entry.id != kBasePythonId; });
  bool found_any = false;
  for (const CacheEntry& entry : entries) {
    if (!entry.complete || entry.idle_days >= days) {
      remove(cache, entry.id);
      found_any = true;
    } else if (const size_t files = cache.prune_builds(entry.id, days); files > 0) {
      deliver("-", fmt::format("removed {} of {}\n", count_of(files, "old build file"), entry.id));
      found_any = true;
    }
  }
  if (!found_any) deliver("-", "nothing to prune\n");
  return 0;
}

}  // namespace torchrepro::cli
