// The parts of `upgrade`'s text that are about single tests, values, warnings and what else moved.
#pragma once

#include "reporters/sweep_report.hpp"
#include "reporters/upgrade_report.hpp"

namespace torchrepro {

// These return the commands that `upgrade` suggests.
struct UpgradeHints {
  BisectHint bisect;
  BisectHint diff;

  // Returns the line that suggests `diff`, or "" if that cannot take the target.
  [[nodiscard]] std::string diff_line(const Result& good, const Result& bad,
                                      const std::string& test) const {
    const std::string command = diff(good, bad, test);
    return command.empty() ? "" : "  Find the call: " + command + "\n";
  }
};

class SuiteText {
 public:
  // The report and the hints must outlive the object.
  SuiteText(const UpgradeReport& report, const UpgradeHints& hints, Style style)
      : report_(&report), hints_(&hints), style_(style) {}

  // Each of these returns the lines that follow a target's name, under the impact's heading.
  [[nodiscard]] std::string causes(const Impact& impact) const;
  [[nodiscard]] std::string tests_that_stop(const Impact& impact) const;
  [[nodiscard]] std::string flaky_tests(const Impact& impact) const;
  [[nodiscard]] std::string changed_values(const Impact& impact) const;

  // Returns what a cause is put down to, and where it began.
  [[nodiscard]] std::string findings_on(const FailureCause& cause, size_t spaces) const;

  // Returns the sections that follow those of the effects.
  [[nodiscard]] std::string closing_sections() const;

 private:
  [[nodiscard]] std::string cause_entry(size_t index) const;
  [[nodiscard]] static std::string other_tests(const TargetChanges& suite);
  [[nodiscard]] std::string counts(const TargetChanges& suite) const;
  [[nodiscard]] std::string section(const std::string& title, const std::string& body) const;

  const UpgradeReport* report_;
  const UpgradeHints* hints_;
  Style style_;
};

}  // namespace torchrepro
