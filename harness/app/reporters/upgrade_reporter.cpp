#include "reporters/upgrade_reporter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "catalog/fix_description.hpp"
#include "impact/failure_changes.hpp"
#include "impact/impact.hpp"
#include "judge/failure_signature.hpp"
#include "reporters/known_failure.hpp"
#include "reporters/matrix_reporter.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

struct UpgradeReport {
  UpgradeReport(const UpgradeCases& cases, const Matrix& results)
      : matrix(&results), known(&cases.known), impacts(impacts_in(cases.to_run, results)) {}

  [[nodiscard]] const Result& before(size_t row) const { return matrix->at(row, kOldTorch); }
  [[nodiscard]] const Result& after(size_t row) const { return matrix->at(row, kNewTorch); }

  const Matrix* matrix;
  const std::vector<Case>* known;
  std::vector<Impact> impacts;
};

// Prefers a cell with an environment: one skipped before the install has only the requested name.
std::string name_of_side(const Matrix& matrix, size_t column) {
  for (size_t row = 0; row < matrix.rows(); ++row) {
    const Result& result = matrix.at(row, column);
    if (result.environment.id.empty()) continue;
    const bool is_ambiguous =
        matrix.at(row, kOldTorch).key.torch == matrix.at(row, kNewTorch).key.torch;
    return is_ambiguous ? result.environment.id : result.key.torch;
  }
  return matrix.at(0, column).key.torch;
}

// Returns the failures that started or changed on the new torch, or else its whole result.
std::vector<Result> failures_of(const UpgradeReport& report, const Impact& impact) {
  const size_t row = impact.variants.front().rows.front();
  FailureChanges changes = failure_changes(report.before(row), report.after(row));
  append(changes.started, changes.changed);
  return changes.started.empty() ? std::vector{report.after(row)} : changes.started;
}

// Returns the other cases that document the failure which this target met unexpectedly.
std::vector<KnownFailure> matching_cases(const UpgradeReport& report, const Impact& impact) {
  const Result& after = report.after(impact.variants.front().rows.front());
  if (after.judgement.verdict == Verdict::kReproduced) return {};
  std::vector<KnownFailure> found;
  for (const Result& failed : failures_of(report, impact)) {
    for (KnownFailure& each : look_up(*report.known, failed)) {
      const bool is_itself =
          impact.target->traits.has_manifest && each.target->folder == impact.target->folder;
      if (!is_itself && std::ranges::count(found, each.target, &KnownFailure::target) == 0)
        found.push_back(std::move(each));
    }
  }
  return found;
}

bool is_documented(const UpgradeReport& report, const Impact& impact) {
  return std::ranges::all_of(impact.variants.front().rows, [&report](size_t row) {
    return report.after(row).judgement.verdict == Verdict::kReproduced;
  });
}

class UpgradeText {
 public:
  UpgradeText(const UpgradeReport& report, const BisectHint& hint, Style style)
      : report_(&report),
        hint_(&hint),
        style_(style),
        old_(printable(name_of_side(*report.matrix, kOldTorch))),
        new_(printable(name_of_side(*report.matrix, kNewTorch))) {}

  [[nodiscard]] std::string text() const {
    std::map<Effect, Strings> entries;
    for (const Impact& impact : report_->impacts) entries[impact.effect].push_back(entry(impact));
    std::string text;
    Strings totals;
    for (const auto& [effect, texts] : entries) {
      text += fmt::format("\n{}\n\n{}", style_.bold(title(effect)),
                          join(texts, effect == Effect::kStartsFailing ? "\n" : ""));
      totals.push_back(fmt::format("{}: {}", replace_all(name_of(effect), "-", " "), texts.size()));
    }
    return text + fmt::format("\nFrom {} to {}, {}\n", old_, new_, join(totals, "; "));
  }

 private:
  [[nodiscard]] std::string title(Effect effect) const {
    switch (effect) {
      case Effect::kStartsFailing:
        return fmt::format("== Starts failing on {}", new_);
      case Effect::kWorkaroundCanGo:
        return fmt::format("== Workarounds that can go, once nothing runs on {}", old_);
      case Effect::kStopsFailing:
        return fmt::format("== Stops failing on {}", new_);
      case Effect::kFailsDifferently:
        return "== Fails on both, in different ways";
      case Effect::kStillFails:
        return "== Fails on both";
      case Effect::kNotCompared:
        return "== Not compared";
      default:
        return "== Passes on both";
    }
  }

  // Returns a text such as "`broken` has a fixed signature (ranks: 2, 4)".
  [[nodiscard]] std::string subject(const Case& target, const VariantImpact& variant) const {
    std::map<std::string, std::vector<int>> counts;
    for (const size_t row : variant.rows)
      counts[report_->before(row).key.device].push_back(report_->before(row).key.ranks);
    Strings places;
    for (const auto& [device, ranks] : counts) {
      if (device == "cuda" || target.ranks != std::vector{1} || counts.size() > 1)
        places.push_back(
            fmt::format("{}: {}", device == "cuda" ? "GPUs" : "ranks", fmt::join(ranks, ", ")));
    }
    const std::string about = target.variant_named(variant.variant)->about;
    const std::string name =
        !target.traits.has_manifest ? "" : trim(fmt::format("`{}` {}", variant.variant, about));
    return trim(name + (places.empty() ? "" : " (" + join(places, "; ") + ")"));
  }

  static std::string outcome_line(const Result& each, const std::string& version) {
    std::string what = "passes";
    if (each.judgement.failure)
      what = (each.judgement.failure->test.empty() ? "" : each.judgement.failure->test + ": ") +
             FailureSignature(each).text();
    if (!each.judgement.outcome || each.judgement.verdict == Verdict::kFlaky)
      what = name_of(each.judgement.verdict) + ": " +
             shortened(first_line(each.judgement.reason), 200);
    return fmt::format("  On {}: {}\n", version, printable(what));
  }

  [[nodiscard]] std::string new_outcome_lines(const Impact& impact) const {
    constexpr size_t kMost = 20;
    const Result& after = report_->after(impact.variants.front().rows.front());
    if (impact.effect == Effect::kNotCompared) return outcome_line(after, new_);
    const std::vector<Result> failures = failures_of(*report_, impact);
    std::string text;
    for (size_t i = 0; i < std::min(failures.size(), kMost); ++i)
      text += outcome_line(failures[i], new_);
    if (failures.size() > kMost) text += fmt::format("  And {} more.\n", failures.size() - kMost);
    return text;
  }

  [[nodiscard]] std::string proof(const FixProof& fix) const {
    if (!fix.on_new) return fmt::format("  `fixed` was NOT seen to pass on {}.\n", new_);
    if (!fix.on_old)
      return fmt::format("  `fixed` passed on {}, but was not seen to pass on {}.\n", new_, old_);
    return "  `fixed` passed on both versions, so it can go in before the upgrade.\n";
  }

  [[nodiscard]] std::string advice(const Impact& impact) const {
    const Case& target = *impact.target;
    if (is_documented(*report_, impact))
      return (target.variant_named(kFixed) != nullptr ? proof(impact.fix) : "") +
             render_fix(target);
    std::string text = target.traits.has_manifest ? "  The case does not document this.\n" : "";
    for (const KnownFailure& known : matching_cases(*report_, impact)) {
      text += "  It matches the known failure " + heading_of(*known.target, style_) + "\n" +
              render_fix(*known.target);
    }
    const size_t row = impact.variants.front().rows.front();
    if (report_->after(row).id != 0)
      text += fmt::format("  See: torchrepro show --cell {}\n", report_->after(row).id);
    if (impact.effect == Effect::kStartsFailing && !report_->before(row).judgement.failure)
      text += printable("  Bisect: " + (*hint_)(report_->before(row), report_->after(row)) + "\n");
    return text;
  }

  [[nodiscard]] std::string entry(const Impact& impact) const {
    const Case& target = *impact.target;
    const VariantImpact& first = impact.variants.front();
    const size_t row = first.rows.front();
    std::string text = heading_of(target, style_) + "\n";
    const bool is_as_documented = is_documented(*report_, impact);
    const bool needs_no_detail = impact.effect == Effect::kUnaffected ||
                                 (impact.effect == Effect::kStillFails && is_as_documented);
    if (needs_no_detail) return text;
    if (const std::string who = subject(target, first); !who.empty())
      text += printable("  " + who + "\n");
    if (impact.effect != Effect::kStartsFailing) text += outcome_line(report_->before(row), old_);
    text += new_outcome_lines(impact);
    Strings others;
    for (const VariantImpact& each : impact.variants) others.push_back("`" + each.variant + "`");
    others.erase(others.begin());
    if (!others.empty()) text += "  The same goes for: " + join(others, ", ") + "\n";
    if (const std::string what = fix_description_of(target).summary;
        impact.effect == Effect::kWorkaroundCanGo && !what.empty()) {
      text += printable("  No longer needed: `fixed`, which " + what + "\n");
    }
    const bool fails =
        impact.effect != Effect::kNotCompared && report_->after(row).judgement.failure;
    return text + (fails ? advice(impact) : "");
  }

  const UpgradeReport* report_;
  const BisectHint* hint_;
  Style style_;
  std::string old_;
  std::string new_;
};

Json to_json(const UpgradeReport& report, const Impact& impact) {
  Json variants = Json::array();
  for (const VariantImpact& variant : impact.variants) {
    Json cells = Json::array();
    for (const size_t row : variant.rows)
      cells.push_back({{"from", report.matrix->index_of(row, kOldTorch)},
                       {"to", report.matrix->index_of(row, kNewTorch)}});
    variants.push_back({{"name", variant.variant}, {"cells", cells}});
  }
  Json known = Json::array();
  for (const KnownFailure& each : matching_cases(report, impact))
    known.push_back(known_to_json(each));
  Strings tests;
  for (const Result& each : failures_of(report, impact)) {
    const bool is_change =
        impact.effect == Effect::kStartsFailing || impact.effect == Effect::kFailsDifferently;
    if (is_change && each.judgement.failure && !each.judgement.failure->test.empty())
      add_once(tests, each.judgement.failure->test);
  }
  Json fix;
  if (is_documented(report, impact) || impact.effect == Effect::kWorkaroundCanGo) {
    fix = fix_to_json(*impact.target);
    fix.update({{"passed_on_from", impact.fix.on_old}, {"passed_on_to", impact.fix.on_new}});
  }
  return {{"case", impact.target->name},
          {"effect", name_of(impact.effect)},
          {"variants", variants},
          {"tests", tests},
          {"fix", fix},
          {"matches", known}};
}

}  // namespace

void UpgradeReporter::run_finished(const FinishedRun& run) {
  const UpgradeReport report(*cases_, run.matrix);
  terminal_.print(render_summary(run.matrix.results, terminal_.style()) +
                  UpgradeText(report, hint_, terminal_.style()).text() +
                  join(cases_->left_out, ""));
}

Json upgrade_to_json(const UpgradeCases& cases, const Matrix& matrix) {
  const UpgradeReport report(cases, matrix);
  Json changes = Json::array();
  for (const Impact& impact : report.impacts) changes.push_back(to_json(report, impact));
  return {{"from", name_of_side(*report.matrix, kOldTorch)},
          {"to", name_of_side(*report.matrix, kNewTorch)},
          {"changes", changes}};
}

}  // namespace torchrepro
