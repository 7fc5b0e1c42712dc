#include "impact/gate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "judge/failure_signature.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

// The id of a test has brackets, so only the star is special.
Pattern pattern_of_name(const std::string& name) {
  static const Pattern special(R"(([\\.^$|?+()\[\]{}]))");
  const std::string source = replace_all(special.replace_in(name, R"(\\\1)"), "*", ".*");
  return Pattern(name.empty() ? ""
                              : "^" + source + (name.ends_with('/') ? "" : R"(($|::|[\[/.]))"));
}

class Acceptor {
 public:
  explicit Acceptor(const std::vector<AcceptedFailure>& entries) : entries_(&entries) {
    for (const AcceptedFailure& entry : entries) names_.push_back(pattern_of_name(entry.name));
  }

  // `error` describes the failure, or the reason for the change. A suite's command may hold
  // the name of any test, so `suite` is accepted only by its whole name.
  bool accepts(const Strings& names, const std::string& error, const std::string& suite = "") {
    bool is_accepted = false;
    for (size_t i = 0; i < names_.size(); ++i) {
      const std::optional<Pattern>& wanted = (*entries_)[i].error;
      const auto is_named = [&](const std::string& name) { return names_[i].found_in(name); };
      const bool names_the_suite = !suite.empty() && (*entries_)[i].name == suite;
      if (!names_the_suite && std::ranges::none_of(names, is_named)) continue;
      if (wanted && !wanted->found_in(error)) continue;
      used_.insert(i);
      is_accepted = true;
    }
    return is_accepted;
  }

  [[nodiscard]] Strings unused() const {
    Strings names;
    for (size_t i = 0; i < names_.size(); ++i) {
      const AcceptedFailure& entry = (*entries_)[i];
      if (!used_.contains(i))
        names.push_back(entry.name.empty() && entry.error ? entry.error->source() : entry.name);
    }
    return names;
  }

 private:
  const std::vector<AcceptedFailure>* entries_;
  std::vector<Pattern> names_;
  std::set<size_t> used_;
};

std::string error_of(const TestChange& test) {
  if (test.failure) return FailureSignature(*test.failure).whole_text();
  return test.after.failures.empty() ? test.after.reason
                                     : FailureSignature(test.after.failures.back()).whole_text();
}

// Returns whether any of the target's changes is red.
bool mark_changes(const Gate& gate, const std::string& name, Acceptor& acceptor,
                  TargetChanges& target) {
  const auto counts = [&gate](Effect effect) {
    return !gate.fail_on || gate.fail_on->contains(effect);
  };
  const std::string script = target.is_suite ? "" : name;
  bool is_red = false;
  for (TestChange& test : target.tests) {
    const bool fails = test.after.outcome == TestOutcome::kFailed && test.effect != Effect::kFlaky;
    const bool is_asked_for = gate.fail_on && gate.fail_on->contains(test.effect);
    if (!fails && !test.gets_worse() && !is_asked_for) continue;
    test.is_accepted = acceptor.accepts({script, test.id()}, error_of(test), name);
    for (const TestFailure& each : test.other_failures) {
      test.is_accepted = acceptor.accepts({test.id()}, FailureSignature(each).whole_text(), name) &&
                         test.is_accepted;
    }
    test.is_red = !test.is_accepted && counts(test.effect);
    is_red = is_red || test.is_red;
  }
  for (ChangedValue& value : target.values) {
    const ValueDifference& difference = value.difference;
    if (difference.is_noise) continue;
    value.is_accepted =
        acceptor.accepts({script, difference.test, difference.name}, difference.describe(), name);
    value.is_red = !value.is_accepted && counts(Effect::kChangesValues);
    is_red = is_red || value.is_red;
  }
  return is_red;
}

// Whether the row is one of the user's cases, and has an effect that --fail-on names.
bool has_unwanted_effect(const Gate& gate, const Matrix& matrix, size_t row) {
  return gate.fail_on &&
         gate.fail_on->contains(effect_on(matrix.at(row, kOldTorch), matrix.at(row, kNewTorch)));
}

// Whether a row that has no changes of its own is red. A script may fail on the old version.
bool has_red_cell(const Matrix& matrix, size_t row) {
  const Result& before = matrix.at(row, kOldTorch);
  const bool is_left_behind =
      before.key.is_plain() && before.judgement.verdict == Verdict::kRegressed;
  return !matrix.at(row, kNewTorch).is_green() || (!before.is_green() && !is_left_behind);
}

// A suite that cannot even start fails alike on both versions, which shows nothing about them.
bool never_passes(const TargetChanges& target) {
  return !target.tests.empty() && std::ranges::none_of(target.tests, [](const TestChange& test) {
    return test.is_accepted || test.before.outcome == TestOutcome::kPassed ||
           test.after.outcome == TestOutcome::kPassed;
  });
}

}  // namespace

std::set<Effect> effects_to_fail_on(const Strings& names) {
  std::map<std::string, std::set<Effect>> known = {
      {"changes",
       {Effect::kStartsFailing, Effect::kFailsDifferently, Effect::kStopsRunning,
        Effect::kChangesValues}}};
  for (const Effect effect :
       {Effect::kStartsFailing, Effect::kFailsDifferently, Effect::kStopsRunning,
        Effect::kChangesValues, Effect::kStillFails, Effect::kFlaky, Effect::kNotCompared})
    known[name_of(effect)] = {effect};
  std::set<Effect> effects;
  for (const std::string& name : names) {
    if (!known.contains(name)) {
      Strings choices;
      for (const auto& [choice, unused] : known) choices.push_back(choice);
      throw UsageError(
          fmt::format(R"(an upgrade cannot fail on "{}"{})", name, suggestion(name, choices)));
    }
    effects.insert(known.at(name).begin(), known.at(name).end());
  }
  return effects;
}

void apply_gate(const Gate& gate, const std::vector<Case>& own, const Matrix& matrix,
                UpgradeFindings& findings) {
  Acceptor acceptor(gate.accepted);
  bool is_red = false;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    const Result& after = matrix.at(row, kNewTorch);
    const std::string& name = after.key.case_name;
    const auto target = std::ranges::find(findings.targets, row, &TargetChanges::row);
    if (target != findings.targets.end()) {
      is_red = mark_changes(gate, name, acceptor, *target) || is_red;
      if (after.key.is_plain()) continue;
    }
    const bool is_own = std::ranges::any_of(own, [&after](const Case& each) {
      return each.name == after.key.case_name && each.folder == after.key.folder;
    });
    if (!has_red_cell(matrix, row) && !(is_own && has_unwanted_effect(gate, matrix, row))) continue;
    const std::string error =
        after.judgement.failure ? FailureSignature(after).whole_text() : after.judgement.reason;
    if (acceptor.accepts({name}, error)) {
      add_once(findings.accepted_cases, name);
    } else {
      is_red = true;
    }
  }
  findings.unused_acceptances = acceptor.unused();
  const bool compared_nothing = std::ranges::all_of(
      findings.impacts, [](const Impact& each) { return each.effect == Effect::kNotCompared; });
  const bool has_an_untried_target = std::ranges::any_of(findings.targets, never_passes);
  findings.status = compared_nothing || has_an_untried_target ? kExitAllSkipped : 0;
  if (is_red) findings.status = kExitRed;
  if (exit_status(matrix.results) == kExitError) findings.status = kExitError;
}

}  // namespace torchrepro
