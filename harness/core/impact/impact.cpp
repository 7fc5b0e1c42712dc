#include "impact/impact.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "impact/failure_changes.hpp"

namespace torchrepro {
namespace {

using Rows = std::vector<size_t>;

bool is_settled(const Result& result) {
  return result.outcome && result.verdict != Verdict::kFlaky;
}
bool passes(const Result& result) { return is_settled(result) && !result.failure; }

Effect effect_on(const Result& before, const Result& after) {
  if (!is_settled(before) || !is_settled(after)) return Effect::kNotCompared;
  if (passes(before)) return passes(after) ? Effect::kUnaffected : Effect::kStartsFailing;
  const bool was_documented = before.verdict == Verdict::kReproduced;
  if (passes(after)) return was_documented ? Effect::kWorkaroundCanGo : Effect::kStopsFailing;
  const bool has_one_signature = was_documented && after.verdict == Verdict::kReproduced &&
                                 before.expected == after.expected && after.expected.size() == 1;
  if (has_one_signature) return Effect::kStillFails;
  const FailureChanges changes = failure_changes(before, after);
  if (!changes.started.empty()) return Effect::kStartsFailing;
  return changes.changed.empty() ? Effect::kStillFails : Effect::kFailsDifferently;
}

VariantImpact impact_on(const std::string& variant, const Rows& rows,
                        const std::vector<Result>& results) {
  std::map<Effect, Rows> found;
  Rows in_doubt;  // might fail on the new version
  for (const size_t row : rows) {
    const Result& before = results[row];
    const Result& after = results[row + 1];
    const Effect effect = effect_on(before, after);
    found[effect].push_back(row);
    const bool never_runs = before.verdict == Verdict::kSkipped && after.verdict == before.verdict;
    if (effect == Effect::kNotCompared && !passes(after) && !never_runs) in_doubt.push_back(row);
  }
  // Good news has to hold in every cell, and bad news in one.
  const auto is_red = [&results](size_t row) { return !is_green(results[row + 1].verdict); };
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

// On the old version for side 0, and on the new for 1.
bool fix_passes(const Rows& fixed, const Rows& failing, size_t side,
                const std::vector<Result>& results) {
  const auto is_sound = [&](size_t row) {
    return passes(results[row + side]) || results[row + side].verdict == Verdict::kSkipped;
  };
  const auto is_covered = [&](size_t failure) {
    return std::ranges::any_of(fixed, [&](size_t row) {
      return passes(results[row + side]) && results[row].device == results[failure].device &&
             results[row].ranks == results[failure].ranks;
    });
  };
  return std::ranges::all_of(fixed, is_sound) && std::ranges::all_of(failing, is_covered);
}

void add_impacts_on(const Case& target, const std::vector<Result>& results,
                    std::vector<Impact>& impacts) {
  std::map<std::string, Rows> rows;
  for (size_t row = 0; row < results.size(); row += 2) {
    if (results[row].case_name == target.name && results[row].folder == target.folder)
      rows[results[row].variant].push_back(row);
  }
  // Beside `broken`, the other variants are fixes, right or wrong. They matter once they break.
  const bool has_broken = target.variant_named(kBroken) != nullptr;
  std::map<Effect, std::vector<VariantImpact>> by_effect;
  for (const Variant& variant : target.variants) {
    if (!rows.contains(variant.name)) continue;
    VariantImpact impact = impact_on(variant.name, rows[variant.name], results);
    if (has_broken && variant.name != kBroken && impact.effect != Effect::kStartsFailing) continue;
    std::vector<VariantImpact>& alike = by_effect[impact.effect];
    alike.insert(variant.name == kBroken ? alike.begin() : alike.end(), std::move(impact));
  }
  if (by_effect.size() > 1) by_effect.erase(Effect::kUnaffected);
  for (auto& [effect, variants] : by_effect) {
    const Rows& own = variants.front().rows;
    const FixProof fix{.on_old = fix_passes(rows[kFixed], own, 0, results),
                       .on_new = fix_passes(rows[kFixed], own, 1, results)};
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

std::vector<Impact> impacts_in(const std::vector<Case>& cases, const std::vector<Result>& results) {
  std::vector<Impact> impacts;
  for (const Case& target : cases) add_impacts_on(target, results, impacts);
  std::ranges::stable_sort(impacts, {}, &Impact::effect);
  return impacts;
}

int upgrade_status(const std::vector<Impact>& impacts, const std::vector<Result>& results) {
  std::vector<Result> counted;
  for (size_t i = 0; i < results.size(); ++i) {
    const bool is_left_behind =
        i % 2 == 0 && results[i].is_plain() && results[i].verdict == Verdict::kRegressed;
    if (!is_left_behind) counted.push_back({.verdict = results[i].verdict});
  }
  const bool compared_nothing = std::ranges::all_of(
      impacts, [](const Impact& each) { return each.effect == Effect::kNotCompared; });
  const int status = exit_status(counted);
  return status == 0 && compared_nothing ? kExitAllSkipped : status;
}

}  // namespace torchrepro
