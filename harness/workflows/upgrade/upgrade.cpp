#include "upgrade/upgrade.hpp"

#include <fmt/format.h>

#include "catalog/catalog.hpp"
#include "host/locations.hpp"
#include "run/run_matrix.hpp"

namespace torchrepro {
namespace {

bool installs_packages(const Case& each) {
  return std::ranges::any_of(each.variants, [](const Variant& one) { return !one.needs.empty(); });
}

bool documents_no_failure(const Case& each) {
  const Variant* broken = each.variant_named(kBroken);
  return broken == nullptr || broken->fails.empty();
}

void leave_out(UpgradeCases& cases, bool (*is_left_out)(const Case&), const char* why) {
  Strings names;
  for (const Case& each : cases.to_run) {
    if (is_left_out(each)) names.push_back(each.name);
  }
  if (names.empty()) return;
  std::erase_if(cases.to_run, is_left_out);
  cases.left_out.push_back(fmt::format("Not run, as they {}: {}\n", why, join(names, ", ")));
}

}  // namespace

UpgradeCases cases_for_upgrade(const std::vector<Case>& own, const Strings& groups,
                               bool with_catalogue) {
  UpgradeCases cases{.known = find_cases({}, catalog_folder(), {kEveryGroup})};
  if (with_catalogue)
    cases.to_run = groups.empty() ? cases.known : find_cases({}, catalog_folder(), groups);
  std::erase_if(cases.to_run, [&own](const Case& each) { return contains_case(own, each); });
  if (groups.empty()) {
    leave_out(cases, installs_packages, "install other libraries (--group all runs them)");
    leave_out(cases, documents_no_failure, "are about speed, which only `bench` judges");
  }
  cases.to_run.insert(cases.to_run.begin(), own.begin(), own.end());
  for (const Case& each : own) {
    if (each.traits.has_manifest && !contains_case(cases.known, each)) cases.known.push_back(each);
  }
  return cases;
}

FinishedRun run_upgrade(const RunRequest& request, Reporter& reporter) {
  return run_locally(request, reporter, [](const std::vector<ResolvedTorch>& columns) {
    if (columns.size() != 2) throw UsageError("--from and --to name the same torch");
  });
}

}  // namespace torchrepro
