#include <fmt/format.h>

#include <algorithm>

#include "catalog/catalog.hpp"
#include "commands/conclude.hpp"
#include "envs/parse_request.hpp"
#include "host/locations.hpp"
#include "reporters/known_failure.hpp"
#include "reporters/matrix_text.hpp"
#include "reporters/upgrade_report.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro::cli {
namespace {

void require_one_version(const char* flag, const std::string& text) {
  const std::vector<TorchRequest> requests = parse_requests({text});
  if (requests.size() != 1 || requests.front().is_range())
    throw UsageError(fmt::format(R"({} takes one version, not "{}")", flag, text));
}

bool installs_packages(const Case& each) {
  return std::ranges::any_of(each.variants, [](const Variant& one) { return !one.needs.empty(); });
}

bool documents_no_failure(const Case& each) {
  const Variant* broken = each.variant_named(kBroken);
  return broken == nullptr || broken->fails.empty();
}

std::vector<Case> own_cases(const UpgradeOptions& options) {
  if (!options.targets.empty() || options.command) {
    TargetOptions own = static_cast<const TargetOptions&>(options);
    own.groups.clear();
    std::vector<Case> cases = cases_of(own, counts_of(options.script_ranks, "--ranks"));
    if (!options.script_ranks.empty() && std::ranges::none_of(cases, &Case::plain))
      throw UsageError("--ranks is for scripts and commands; a case runs at its manifest's counts");
    return cases;
  }
  const bool is_for_targets = !options.script_ranks.empty() || !options.with.empty() ||
                              !options.requirement_files.empty() || !options.projects.empty();
  if (is_for_targets || options.no_catalogue)
    throw UsageError("--ranks, --with and --no-catalogue are for targets of your own; give one");
  return {};
}

// The user's, and then the catalogue's that are asked for. `left_out` gets a line for the others.
std::vector<Case> cases_to_run(const UpgradeOptions& options, const std::vector<Case>& own,
                               Strings& left_out) {
  const Strings groups = items_of(options.groups, "--group");
  std::vector<Case> cases;
  if (!options.no_catalogue)
    cases = find_cases({}, catalog_folder(), groups.empty() ? Strings{kEveryGroup} : groups);
  std::erase_if(cases, [&own](const Case& each) { return holds_case(own, each); });
  const auto leave_out = [&](bool (*is_left_out)(const Case&), const char* why) {
    Strings names;
    for (const Case& each : cases) {
      if (groups.empty() && is_left_out(each)) names.push_back(each.name);
    }
    if (names.empty()) return;
    std::erase_if(cases, is_left_out);
    left_out.push_back(fmt::format("Not run, as they {}: {}\n", why, join(names, ", ")));
  };
  leave_out(installs_packages, "install other libraries (--group all runs them)");
  leave_out(documents_no_failure, "are about speed, which only `bench` judges");
  cases.insert(cases.begin(), own.begin(), own.end());
  return cases;
}

void require_two(const std::vector<ResolvedTorch>& columns) {
  if (columns.size() != 2) throw UsageError("--from and --to name the same torch");
}

}  // namespace

int upgrade(const UpgradeOptions& options) {
  require_one_version("--from", options.from);
  require_one_version("--to", options.to);
  RunOptions both = static_cast<const RunOptions&>(options);
  both.torch = {options.from, options.to};
  const std::vector<Case> own = own_cases(options);
  Strings left_out;
  const RunSetup setup(both, cases_to_run(options, own, left_out));
  std::vector<Case> known = find_cases({}, catalog_folder(), {kEveryGroup});
  for (const Case& each : own) {
    if (!each.plain && !holds_case(known, each)) known.push_back(each);
  }

  const Matrix matrix = run_here(both, setup, require_two).matrix;
  const UpgradeReport report{.impacts = impacts_in(setup.cases, matrix.results),
                             .results = &matrix.results,
                             .ids = matrix.ids,
                             .known = &known};
  const BisectHint hint = [&](const Result& good, const Result& bad) {
    const auto target = std::ranges::find_if(setup.cases, [&bad](const Case& each) {
      return each.name == bad.case_name && each.folder == bad.folder;
    });
    TargetOptions same =
        holds_case(own, *target) ? static_cast<const TargetOptions&>(options) : TargetOptions();
    if (target->language != Language::kCommand) same.targets = {target_for(*target)};
    return bisect_command(same, good, bad, !bad.is_plain() || !options.script_ranks.empty());
  };
  const Destinations files = {.json = options.json, .junit = options.junit};
  Strings problems = write_documents(matrix, files, {{"upgrade", upgrade_to_json(report)}});
  const Style style = Style::of(files.take_the_output() ? stderr : stdout);
  print_for_people(render_summary(matrix.results, matrix.ids, style) +
                       render_upgrade(report, hint, style) + join(left_out, ""),
                   files.take_the_output());
  append(problems, matrix.problems);
  if (!problems.empty()) throw Error(join(problems, "\n"));
  return upgrade_status(report.impacts, matrix.results);
}

}  // namespace torchrepro::cli
