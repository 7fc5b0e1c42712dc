#include "reporters/upgrade_suite_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "judge/failure_signature.hpp"
#include "judge/normalize_message.hpp"
#include "reporters/cause_report.hpp"
#include "reporters/known_failure.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

constexpr size_t kMostGroups = 25;

// Collects names under the text that they have in common, such as a reason for skipping.
class GroupedLines {
 public:
  void add(const std::string& text, const std::string& name) {
    const auto [place, is_new] = places_.emplace(normalize_message(text), groups_.size());
    if (is_new) groups_.emplace_back(text, Strings());
    if (listed_.emplace(place->second, name).second) groups_[place->second].second.push_back(name);
  }

  [[nodiscard]] bool empty() const { return groups_.empty(); }

  // Lists the largest groups first, each with its count of `noun` and its first few names.
  [[nodiscard]] std::string render(const char* noun, size_t most_names) const {
    auto groups = groups_;
    std::ranges::stable_sort(groups, std::greater(),
                             [](const auto& each) { return each.second.size(); });
    std::string text;
    for (size_t i = 0; i < std::min(groups.size(), kMostGroups); ++i) {
      const auto& [common, names] = groups[i];
      text += fmt::format("  {}: {}\n", count_of(names.size(), noun), shortened(common, 300));
      for (size_t name = 0; name < std::min(names.size(), most_names); ++name)
        text += "    " + shortened(names[name], 200) + "\n";
      if (names.size() > most_names)
        text += fmt::format("    and {} more\n", names.size() - most_names);
    }
    if (groups.size() > kMostGroups)
      text += fmt::format("  And {} more, which --json has.\n", groups.size() - kMostGroups);
    return printable(text);
  }

 private:
  std::vector<std::pair<std::string, Strings>> groups_;
  std::map<std::string, size_t> places_;
  std::set<std::pair<size_t, std::string>> listed_;
};

std::string name_of_test(const TestChange& test) {
  const std::string name = test.id() == kWholeTarget ? "(outside the tests)" : test.id();
  return name + (test.is_accepted ? " (accepted)" : "");
}

std::string why_not_passed(const TestResult& test) {
  if (!test.failures.empty()) return FailureSignature(test.failures.back()).text();
  return first_line(replace_all(name_of(test.outcome), "-", " ") +
                    (test.reason.empty() ? "" : ": " + test.reason));
}

bool is_skipped_on_both(const TestChange& test) {
  return test.before.outcome == TestOutcome::kSkipped &&
         test.after.outcome == TestOutcome::kSkipped;
}

// Returns the line under which a test that did not get worse is listed, or "" to leave it out.
std::string remark_on(const TestChange& test) {
  if (test.effect == Effect::kFlaky) return "flaky, and not blamed on the upgrade: " + test.note;
  if (test.effect == Effect::kStillFails) return "still failing with " + why_not_passed(test.after);
  if (test.effect == Effect::kStopsFailing)
    return "no longer failing with " + why_not_passed(test.before);
  if (test.effect != Effect::kNotCompared || is_skipped_on_both(test)) return "";
  if (!test.note.empty()) return "not compared, as " + test.note;
  if (test.before.outcome == test.after.outcome)
    return "on both versions, " + why_not_passed(test.after);
  return fmt::format(
      "not compared, as it went from {} to {}", replace_all(name_of(test.before.outcome), "-", " "),
      test.after.outcome == TestOutcome::kPassed ? "passed" : why_not_passed(test.after));
}

}  // namespace

std::string SuiteText::findings_on(const FailureCause& cause, size_t spaces) const {
  std::string text;
  for (const std::string& line :
       {blame_sentence(cause.blame, report_->name_of_side(kOldTorch)), boundary_sentence(cause)}) {
    if (!line.empty()) text += line + "\n";
  }
  return indent(printable(text), spaces);
}

std::string SuiteText::cause_entry(size_t index) const {
  const FailureCause& cause = report_->findings->causes[index];
  const size_t row = cause.cell / report_->matrix->columns;
  const std::vector<TestChange>& tests = report_->findings->changes_in(row)->tests;
  const auto has_it = [index](const TestChange& test) {
    return test.failure_with(index) != nullptr;
  };
  const TestChange& example = *std::ranges::find_if(tests, has_it);
  const bool is_accepted = std::ranges::all_of(
      tests, [&has_it](const TestChange& test) { return !has_it(test) || test.is_accepted; });
  std::string text = fmt::format(
      "\n  {}{}: {}\n{}",
      style_.bold(cause.tests.empty() ? "Outside the tests" : count_of(cause.tests.size(), "test")),
      is_accepted ? " (accepted)" : "", printable(cause.signature),
      render_place_and_example(cause, 4));
  if (example.before.outcome != TestOutcome::kPassed)
    text += printable("    Before: " + why_not_passed(example.before) + "\n");
  if (!example.note.empty()) text += printable("    Note: " + example.note + "\n");
  text += findings_on(cause, 4);
  for (const KnownFailure& known : report_->matching_cases(cause)) {
    text += "    It matches the known failure " + heading_of(*known.target, style_) + "\n" +
            indent(render_fix(*known.target), 2);
  }
  if (cause.blame != Blame::kOther && example.before.outcome == TestOutcome::kPassed) {
    const std::string test = example.needs_other_tests ? "" : example.id();
    text += printable(
        "    Bisect: " + hints_->bisect(report_->before(row), report_->after(row), test) + "\n");
    if (is_about_numbers(example.failure_with(index)->failure))
      text +=
          indent(printable(hints_->diff_line(report_->before(row), report_->after(row), test)), 2);
  }
  return text;
}

std::string SuiteText::causes(const Impact& impact) const {
  const std::set<size_t> causes = report_->causes_of(impact);
  std::string text;
  size_t shown = 0;
  for (const size_t index : causes) {
    if (shown++ < kMostGroups) text += cause_entry(index);
  }
  if (shown > kMostGroups)
    text +=
        fmt::format("\n  And {}, which --json has.\n", count_of(shown - kMostGroups, "more cause"));
  if (const int64_t id = report_->after(impact.variants.front().rows.front()).id; id != 0)
    text += fmt::format("\n  See: torchrepro show --cell {}\n", id);
  return text;
}

std::string SuiteText::tests_that_stop(const Impact& impact) const {
  GroupedLines lines;
  for (const TargetChanges* suite : report_->suites_of(impact)) {
    for (const TestChange& test : suite->tests) {
      if (test.effect != Effect::kStopsRunning) continue;
      const std::string blame = blame_sentence(test.blame, report_->name_of_side(kOldTorch));
      const bool still_passes = test.after.outcome == TestOutcome::kPassed;
      lines.add((still_passes ? test.after.reason : why_not_passed(test.after)) +
                    (blame.empty() ? "" : ". " + blame),
                name_of_test(test));
    }
  }
  return lines.render("test", 5);
}

std::string SuiteText::flaky_tests(const Impact& impact) const {
  size_t count = 0;
  for (const TargetChanges* suite : report_->suites_of(impact))
    count += std::ranges::count(suite->tests, Effect::kFlaky, &TestChange::effect);
  return count == 0 ? "" : fmt::format("  This leaves out {}.\n", count_of(count, "flaky test"));
}

std::string SuiteText::changed_values(const Impact& impact) const {
  std::string text;
  size_t shown = 0;
  for (const size_t row : impact.variants.front().rows) {
    for (const ChangedValue& value : report_->findings->changes_in(row)->values) {
      if (value.difference.is_noise || shown++ >= kMostGroups) continue;
      const std::string blame = blame_sentence(value.blame, report_->name_of_side(kOldTorch));
      text += fmt::format("  {}{}\n{}", value.difference.describe(),
                          value.is_accepted ? " (accepted)" : "",
                          blame.empty() ? "" : "    " + blame + "\n");
    }
  }
  if (shown > kMostGroups) text += fmt::format("  And {} more.\n", shown - kMostGroups);
  const size_t row = impact.variants.front().rows.front();
  if (!report_->after(row).judgement.failure)
    text += "  Bisect: " + hints_->bisect(report_->before(row), report_->after(row), "") + "\n";
  return printable(text + hints_->diff_line(report_->before(row), report_->after(row), ""));
}

std::string SuiteText::other_tests(const TargetChanges& suite) {
  GroupedLines lines;
  bool lacks_a_package = false;
  for (const TestChange& test : suite.tests) {
    const std::string remark = remark_on(test);
    if (!remark.empty()) lines.add(remark, name_of_test(test));
    lacks_a_package = lacks_a_package || remark.starts_with("still failing with ModuleNotFound");
  }
  return lines.render("test", 3) +
         (lacks_a_package ? "  To add a missing package, give a project's --extra NAME, or "
                            "--project . --with PACKAGE.\n"
                          : "");
}

std::string SuiteText::counts(const TargetChanges& suite) const {
  std::map<Effect, size_t> effects;
  size_t skipped = 0;
  size_t all = 0;
  for (const TestChange& test : suite.tests) {
    if (test.id() == kWholeTarget) continue;
    ++(is_skipped_on_both(test) ? skipped : effects[suite.effect_with_values(test)]);
    ++all;
  }
  Strings totals;
  for (const auto& [effect, count] : effects)
    totals.push_back(fmt::format("{}: {}", replace_all(name_of(effect), "-", " "), count));
  if (skipped > 0) totals.push_back(fmt::format("skipped on both: {}", skipped));
  std::string text;
  for (const size_t column : {kOldTorch, kNewTorch}) {
    const std::string outcomes =
        count_outcomes(report_->matrix->at(suite.row, column).reported.tests);
    text += fmt::format("  On {}: {}\n", report_->name_of_side(column),
                        outcomes.empty() ? "no test ran" : outcomes);
  }
  return printable(text + fmt::format("  Of {}, {}\n", count_of(all, "test"), join(totals, "; ")));
}

std::string SuiteText::section(const std::string& title, const std::string& body) const {
  return body.empty() ? "" : fmt::format("\n{}\n\n{}", style_.bold(printable("== " + title)), body);
}

std::string SuiteText::closing_sections() const {
  const UpgradeFindings& findings = *report_->findings;
  GroupedLines warnings;
  Strings noise;
  Strings controls;
  std::string suites;
  for (const TargetChanges& target : findings.targets) {
    const CellKey& key = report_->after(target.row).key;
    for (const Warning& each : target.warnings)
      warnings.add(each.category + ": " + opening_of(each.message),
                   fmt::format("{}:{}", each.file, each.line));
    for (const ChangedValue& value : target.values) {
      if (value.difference.is_noise && noise.size() < kMostGroups)
        noise.push_back(fmt::format("  {}: {}\n", key.case_name, value.difference.describe()));
    }
    if (!target.control.empty()) add_once(controls, indent(target.control, 2) + "\n");
    if (!target.is_suite) continue;
    const std::string others = other_tests(target);
    suites += section(fmt::format("Tests of {}{}", key.case_name,
                                  key.ranks > 1 ? ", " + count_of(key.ranks, "rank") : ""),
                      others + (others.empty() ? "" : "\n") + counts(target));
  }
  std::string moved;
  for (const std::string& line : findings.moved.describe()) moved += "  " + line + "\n";
  std::string accepted;
  for (const std::string& name : findings.accepted_cases) accepted += "  " + name + "\n";
  for (const std::string& name : findings.unused_acceptances)
    accepted += "  Nothing matches this any more, so it can go: " + name + "\n";
  return section("Warnings that only " + report_->name_of_side(kNewTorch) + " gives",
                 warnings.render("place", 3)) +
         section("Values that vary from run to run, and were not compared",
                 printable(join(noise, ""))) +
         section("What else moved", printable(moved + join(controls, ""))) +
         section("Accepted", printable(accepted)) + suites;
}

}  // namespace torchrepro
