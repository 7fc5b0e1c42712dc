#include "upgrade/control.hpp"

#include <fmt/format.h>

#include "envs/installed_packages.hpp"
#include "judge/failure_signature.hpp"
#include "resolve/companions.hpp"
#include "upgrade/reruns.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

std::optional<InstalledPackages> packages_of(RowRunner& runner, const Cell& cell) {
  const Cell ready = runner.local().runner.with_dependencies(cell);
  if (!ready.torch->environment) return std::nullopt;
  const Environment& environment = ready.environment();
  return InstalledPackages{.facts = environment.facts,
                           .installed = packages_in(environment.site_folders)};
}

// Returns the old torch with the new side's source, Python and packages, as far as they can be had.
Cell control_cell(RowRunner& runner, const MovedParts& moved) {
  const EnvironmentFacts& now = runner.first_result(kNewTorch).environment;
  ResolvedTorch choice = runner.choice(kOldTorch);
  if (choice.source != Source::kPath) {
    if (!moved.to_source.empty()) {
      choice.source = source_named(moved.to_source).value();
      choice.source_was_named = true;
    }
    choice.python = minor_python_of(now);
    choice.python_is_required = true;
  }
  Cell cell = runner.cell_on(choice);
  Case target = *cell.target;
  std::vector<MovedPart> parts = moved.parts;
  // Another build of the old torch comes with packages of its own.
  const auto wanted = packages_of(runner, runner.cell(kNewTorch));
  if (wanted && cell.torch->environment) {
    const Environment& bare = cell.environment();
    for (const auto& [name, version] : packages_in(bare.site_folders)) {
      if (wanted->installed.contains(name) && wanted->installed.at(name) != version &&
          name != "pip" && !is_part_of_torch(name))
        parts.push_back({.name = name, .to = wanted->installed.at(name)});
    }
  }
  for (const MovedPart& part : parts) {
    if (part.name != "python" && !is_companion(part.name) && !part.to.empty())
      target.dependencies.pins[part.name] = part.to;
  }
  cell.target = share(std::move(target));
  return cell;
}

// Returns what still differs between the control and the new side.
Strings not_ruled_out(RowRunner& runner, const Cell& control) {
  const auto tried = packages_of(runner, control);
  const auto now = packages_of(runner, runner.cell(kNewTorch));
  if (!tried || !now) return {};
  MovedParts left = moved_between(*tried, *now);
  std::erase_if(left.parts, [&](const MovedPart& part) {
    const bool is_a_patch_of_python =
        part.name == "python" && minor_python_of(tried->facts) == minor_python_of(now->facts);
    return is_companion(part.name) || is_a_patch_of_python;
  });
  return left.describe();
}

Blame blame_for(const TestChange& change, const TestResult& control) {
  if (ends_alike(change.before, control)) return Blame::kTorch;
  return ends_alike(change.after, control) ? Blame::kOther : Blame::kUnknown;
}

// A test that the control did not reach shares the blame of one with the same failure.
void blame_tests(const TestIndex& control, std::vector<TestChange>& tests) {
  std::map<std::string, Blame> by_failure;
  std::vector<TestChange*> not_reached;
  for (TestChange& test : tests) {
    if (!test.gets_worse()) continue;
    const TestResult tried = control.find(test.before.id);
    test.blame = blame_for(test, tried);
    if (!test.failure) continue;
    if (tried.outcome != TestOutcome::kNotRun) {
      by_failure.emplace(FailureSignature(*test.failure).key(), test.blame);
    } else if (test.blame == Blame::kUnknown) {
      not_reached.push_back(&test);
    }
  }
  for (TestChange* test : not_reached) {
    const auto found = by_failure.find(FailureSignature(test->failure.value()).key());
    if (found != by_failure.end()) test->blame = found->second;
  }
}

void blame_values(RowRunner& runner, const Result& control, TargetChanges& changes,
                  Tolerance tolerance) {
  const auto differing_from = [&](size_t column) {
    std::set<std::pair<std::string, std::string>> names;
    for (const ValueDifference& each :
         value_differences({records_if_passed(runner.first_result(column))},
                           {records_if_passed(control)}, tolerance))
      names.emplace(each.test, each.name);
    return names;
  };
  const auto unlike_old = differing_from(kOldTorch);
  const auto unlike_new = differing_from(kNewTorch);
  for (ChangedValue& value : changes.values) {
    const std::pair name(value.difference.test, value.difference.name);
    if (!unlike_new.contains(name)) value.blame = Blame::kOther;
    if (!unlike_old.contains(name)) value.blame = Blame::kTorch;
  }
}

// Returns the tests that the control has to run, or none for a whole run.
Strings tests_for_control(const TargetChanges& changes) {
  Strings tests = tests_recording(changes.values);
  if (tests.empty() && !changes.values.empty()) return {};
  for (const TestChange& test : changes.tests) {
    if (!test.gets_worse()) continue;
    if (test.id() == kWholeTarget || test.needs_other_tests ||
        test.before.outcome == TestOutcome::kNotRun)
      return {};
    tests.push_back(test.before.id);
  }
  return tests;
}

void set_every_blame(TargetChanges& changes, Blame from, Blame to) {
  for (TestChange& test : changes.tests) {
    if (test.gets_worse() && test.blame == from) test.blame = to;
  }
  for (ChangedValue& value : changes.values) {
    if (value.blame == from) value.blame = to;
  }
}

}  // namespace

MovedParts what_else_moved(RowRunner& runner) {
  for (const size_t column : {kOldTorch, kNewTorch}) {
    if (runner.first_result(column).counts.runs == 0) return {};
  }
  const auto before = packages_of(runner, runner.cell(kOldTorch));
  const auto after = packages_of(runner, runner.cell(kNewTorch));
  return before && after ? moved_between(*before, *after) : MovedParts();
}

void rule_out_what_else_moved(RowRunner& runner, TargetChanges& changes, Tolerance tolerance,
                              bool may_run) {
  const bool has_findings = std::ranges::any_of(changes.tests, &TestChange::gets_worse) ||
                            std::ranges::any_of(changes.values, [](const auto& each) {
                              return !each.difference.is_noise;
                            });
  if (!has_findings || !changes.moved.can_be_ruled_out()) return;
  set_every_blame(changes, Blame::kTorch, Blame::kUnknown);
  const std::string& old = runner.first_result(kOldTorch).key.torch;
  if (!may_run) {
    changes.control =
        fmt::format("Not ruled out: under --no-confirm, {} is not tried with these.", old);
    return;
  }
  const Cell cell = control_cell(runner, changes.moved);
  const Result control = runner.run(cell, tests_for_control(changes), "with what else moved");
  if (control.judgement.verdict == Verdict::kError && control.reported.tests.empty()) {
    changes.control = fmt::format("Not ruled out: {} could not be tried with these: {}", old,
                                  control.judgement.reason);
    return;
  }
  blame_tests(TestIndex(control), changes.tests);
  blame_values(runner, control, changes, tolerance);
  const Strings left = not_ruled_out(runner, cell);
  if (!left.empty()) set_every_blame(changes, Blame::kTorch, Blame::kUnknown);
  changes.control = left.empty()
                        ? fmt::format("What changed was also run on {} with these.", old)
                        : fmt::format("Not ruled out, as {} could not be tried with it: {}", old,
                                      join(left, ", "));
}

}  // namespace torchrepro
