#include "impact/impact.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "impact/failure_changes.hpp"

namespace torchrepro {
namespace {

using Rows = std::vector<size_t>;

bool is_settled(const Result& result) {
  return result.judgement.outcome && result.judgement.verdict != Verdict::kFlaky;
}
bool passes(const Result& result) { return is_settled(result) && !result.judgement.failure; }

Effect effect_on(const Result& before, const Result& after) {
  if (!is_settled(before) || !is_settled(after)) return Effect::kNotCompared;
  if (passes(before)) return passes(after) ? Effect::kUnaffected : Effect::kStartsFailing;
  const bool was_documented = before.judgement.verdict == Verdict::kReproduced;
  if (passes(after)) return was_documented ? Effect::kWorkaroundCanGo : Effect::kStopsFailing;
  const bool has_one_pattern = was_documented && after.judgement.verdict == Verdict::kReproduced &&
                               before.judgement.expected == after.judgement.expected &&
                               after.judgement.expected.size() == 1;
  if (has_one_pattern) return Effect::kStillFails;
  const FailureChanges changes = failure_changes(before, after);
  if (!changes.started.empty()) return Effect::kStartsFailing;
  return changes.changed.empty() ? Effect::kStillFails : Effect::kFailsDifferently;
}

VariantImpact impact_on(const std::string& variant, const Rows& rows, const Matrix& matrix) {
  std::map<Effect, Rows> found;
  Rows in_doubt;  // These rows might fail on the new version.
  for (const size_t row : rows) {
    const Result& before = matrix.at(row, kOldTorch);
    const Result& after = matrix.at(row, kNewTorch);
    const Effect effect = effect_on(before, after);
    found[effect].push_back(row);
    const bool never_runs = before.judgement.verdict == Verdict::kSkipped &&
                            after.judgement.verdict == before.judgement.verdict;
    if (effect == Effect::kNotCompared && !passes(after) && !never_runs) in_doubt.push_back(row);
  }
  // An improvement must hold in every cell, but a failure in one cell is enough.
  const auto is_red = [&matrix](size_t row) {
    return !is_green(matrix.at(row, kNewTorch).judgement.verdict);
  };
  std::ranges::stable_partition(in_doubt, is_red);
  if (!in_doubt.empty() && is_red(in_doubt.front())) found.erase(Effect::kStillFails);
  for (const Effect effect :
       {Effect::kStartsFailing, Effect::kFailsDifferently, Effect::kStillFails}) {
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

void add_impacts_on(const Case& target, const Matrix& matrix, std::vector<Impact>& impacts) {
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
    VariantImpact impact = impact_on(variant.name, rows[variant.name], matrix);
    if (has_broken && variant.name != kBroken && impact.effect != Effect::kStartsFailing) continue;
    std::vector<VariantImpact>& alike = by_effect[impact.effect];
    alike.insert(variant.name == kBroken ? alike.begin() : alike.end(), std::move(impact));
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

std::string name_of(Effect effect) {
  constexpr std::array kNames = {"starts-failing",    "workaround-can-go", "stops-failing",
                                 "fails-differently", "still-fails",       "not-compared",
                                 "unaffected"};
  return kNames.at(static_cast<size_t>(effect));
}

std::vector<Impact> impacts_in(const std::vector<Case>& cases, const Matrix& matrix) {
  std::vector<Impact> impacts;
  for (const Case& target : cases) add_impacts_on(target, matrix, impacts);
  std::ranges::stable_sort(impacts, {}, &Impact::effect);
  return impacts;
}

int upgrade_status(const std::vector<Impact>& impacts, const Matrix& matrix) {
  std::vector<Result> counted;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    const Result& before = matrix.at(row, kOldTorch);
    const bool is_left_behind =
        before.key.is_plain() && before.judgement.verdict == Verdict::kRegressed;
    if (!is_left_behind) counted.push_back(before);
    counted.push_back(matrix.at(row, kNewTorch));
  }
  const bool compared_nothing = std::ranges::all_of(
      impacts, [](const Impact& each) { return each.effect == Effect::kNotCompared; });
  const int status = exit_status(counted);
  return status == 0 && compared_nothing ? kExitAllSkipped : status;
}

}  // namespace torchrepro
