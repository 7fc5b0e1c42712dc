#include "impact/impact.hpp"

#include <algorithm>
#include <map>

#include "impact/failure_changes.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

using Rows = std::vector<size_t>;

bool is_settled(const Result& result) {
  return result.judgement.outcome && result.judgement.verdict != Verdict::kFlaky;
}
bool passes(const Result& result) { return is_settled(result) && !result.judgement.failure; }

// Returns the effect on the variant's failures. A failure in one cell is enough, but an improvement
// must hold in every cell.
VariantImpact impact_on(const std::string& variant, const Rows& rows, const Matrix& matrix,
                        const RowEffects& known) {
  std::map<Effect, Rows> found;
  Rows in_doubt;  // These rows might fail on the new version.
  for (const size_t row : rows) {
    const Result& before = matrix.at(row, kOldTorch);
    const Result& after = matrix.at(row, kNewTorch);
    const Effect effect = known.contains(row) ? known.at(row).front() : effect_on(before, after);
    found[effect].push_back(row);
    const bool never_runs = before.judgement.verdict == Verdict::kSkipped &&
                            after.judgement.verdict == before.judgement.verdict;
    if (effect == Effect::kNotCompared && !passes(after) && !never_runs) in_doubt.push_back(row);
  }
  const auto is_red = [&matrix](size_t row) {
    return !is_green(matrix.at(row, kNewTorch).judgement.verdict);
  };
  std::ranges::stable_partition(in_doubt, is_red);
  if (!in_doubt.empty() && is_red(in_doubt.front())) found.erase(Effect::kStillFails);
  for (const Effect effect : {Effect::kStartsFailing, Effect::kFailsDifferently,
                              Effect::kStopsRunning, Effect::kChangesValues, Effect::kStillFails}) {
    if (found.contains(effect))
      return {.variant = variant, .effect = effect, .rows = found[effect]};
  }
  for (const Effect effect :
       {Effect::kWorkaroundCanGo, Effect::kStopsFailing, Effect::kUnaffected}) {
    if (in_doubt.empty() && found.contains(effect))
      return {.variant = variant, .effect = effect, .rows = found[effect]};
  }
  return {.variant = variant,
          .effect = Effect::kNotCompared,
          .rows = in_doubt.empty() ? rows : in_doubt};
}

// Whether the fix passed on one torch, at every device and rank count of the `failing` rows.
bool fix_passes(const Rows& fixed, const Rows& failing, size_t column, const Matrix& matrix) {
  const auto is_sound = [&](size_t row) {
    return passes(matrix.at(row, column)) ||
           matrix.at(row, column).judgement.verdict == Verdict::kSkipped;
  };
  const auto is_covered = [&](size_t failure) {
    return std::ranges::any_of(fixed, [&](size_t row) {
      const Result& fix = matrix.at(row, column);
      const CellKey& failed = matrix.at(failure, column).key;
      return passes(fix) && fix.key.device == failed.device && fix.key.ranks == failed.ranks;
    });
  };
  return std::ranges::all_of(fixed, is_sound) && std::ranges::all_of(failing, is_covered);
}

// A variant can lose tests and change values beside its effect on failures.
std::vector<VariantImpact> every_impact_on(const std::string& variant, const Rows& rows,
                                           const Matrix& matrix, const RowEffects& known) {
  std::vector<VariantImpact> impacts = {impact_on(variant, rows, matrix, known)};
  for (const Effect effect : {Effect::kStopsRunning, Effect::kChangesValues}) {
    Rows own = rows;
    std::erase_if(
        own, [&](size_t row) { return !known.contains(row) || !contains(known.at(row), effect); });
    if (effect == impacts.front().effect) {
      impacts.front().rows = own;
    } else if (!own.empty()) {
      impacts.push_back({.variant = variant, .effect = effect, .rows = own});
    }
  }
  return impacts;
}

void add_impacts_on(const Case& target, const Matrix& matrix, const RowEffects& known,
                    std::vector<Impact>& impacts) {
  std::map<std::string, Rows> rows;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    const CellKey& key = matrix.at(row, kOldTorch).key;
    if (key.case_name == target.name && key.folder == target.folder)
      rows[key.variant].push_back(row);
  }
  // Beside `broken`, the other variants are attempted fixes. They matter only if they break.
  const bool has_broken = target.variant_named(kBroken) != nullptr;
  std::map<Effect, std::vector<VariantImpact>> by_effect;
  for (const Variant& variant : target.variants) {
    if (!rows.contains(variant.name)) continue;
    for (VariantImpact& impact : every_impact_on(variant.name, rows[variant.name], matrix, known)) {
      const bool breaks =
          impact.effect == Effect::kStartsFailing || impact.effect == Effect::kChangesValues;
      if (has_broken && variant.name != kBroken && !breaks) continue;
      std::vector<VariantImpact>& alike = by_effect[impact.effect];
      alike.insert(variant.name == kBroken ? alike.begin() : alike.end(), std::move(impact));
    }
  }
  if (by_effect.size() > 1) by_effect.erase(Effect::kUnaffected);
  for (auto& [effect, variants] : by_effect) {
    const Rows& own = variants.front().rows;
    const FixProof fix{.on_old = fix_passes(rows[kFixed], own, kOldTorch, matrix),
                       .on_new = fix_passes(rows[kFixed], own, kNewTorch, matrix)};
    impacts.push_back(
        {.target = &target, .effect = effect, .variants = std::move(variants), .fix = fix});
  }
}

}  // namespace

Effect effect_on(const Result& before, const Result& after) {
  if (!is_settled(before) || !is_settled(after)) return Effect::kNotCompared;
  if (passes(before)) return passes(after) ? Effect::kUnaffected : Effect::kStartsFailing;
  const bool was_documented = before.judgement.verdict == Verdict::kReproduced;
  if (passes(after)) return was_documented ? Effect::kWorkaroundCanGo : Effect::kStopsFailing;
  const bool has_one_pattern = was_documented && after.judgement.verdict == Verdict::kReproduced &&
                               before.judgement.expected == after.judgement.expected &&
                               after.judgement.expected.size() == 1;
  if (has_one_pattern) return Effect::kStillFails;
  // Two timeouts do not show how either run would have ended.
  if (before.judgement.outcome == Outcome::kTimedOut &&
      after.judgement.outcome == Outcome::kTimedOut)
    return Effect::kNotCompared;
  const FailureChanges changes = failure_changes(before, after);
  if (!changes.started.empty()) return Effect::kStartsFailing;
  return changes.changed.empty() ? Effect::kStillFails : Effect::kFailsDifferently;
}

std::vector<Impact> impacts_in(const std::vector<Case>& cases, const Matrix& matrix,
                               const RowEffects& known) {
  std::vector<Impact> impacts;
  for (const Case& target : cases) add_impacts_on(target, matrix, known, impacts);
  std::ranges::stable_sort(impacts, {}, &Impact::effect);
  return impacts;
}

}  // namespace torchrepro
