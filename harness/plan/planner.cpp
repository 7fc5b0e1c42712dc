#include "plan/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "envs/cuda_fit.hpp"
#include "util/contains.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

void require_known_variants(const std::vector<Case>& cases, const Strings& wanted) {
  Strings known;
  std::set<std::string> seen;
  for (const Case& each : cases) {
    for (const Variant& variant : each.variants) {
      if (!each.plain && seen.insert(variant.name).second) known.push_back(variant.name);
    }
  }
  for (const std::string& name : wanted) {
    if (contains(known, name)) continue;
    throw UsageError(
        fmt::format("no selected case has a variant \"{}\"{}", name, suggestion(name, known)));
  }
}

const std::vector<int>& own_ranks(const Case& owner, const Variant& variant) {
  return variant.ranks.empty() ? owner.ranks : variant.ranks;
}

std::set<int> counts_for(const Case& owner, const Variant& variant, const Selection& selection) {
  if (!selection.ranks.empty()) return {selection.ranks.begin(), selection.ranks.end()};
  std::set<int> counts;
  for (const int ranks : own_ranks(owner, variant)) {
    if (selection.gpus == nullptr || (!owner.plain && ranks <= selection.gpus->count()))
      counts.insert(ranks);
  }
  return counts;
}

// False if nothing stands in the way.
bool lacks_gpus(Cell& cell, const std::string& why) {
  if (why.empty()) return false;
  (cell.gpus->required ? cell.error : cell.skip_reason) = why;
  return true;
}

void decide(Cell& cell) {
  const Variant& variant = *cell.variant;
  // Whatever the case lists, or a dead driver could pass unseen.
  if (cell.gpus != nullptr && cell.gpus->required &&
      lacks_gpus(cell, cell.gpus->shortage(cell.ranks)))
    return;
  if (const std::vector<int>& ranks = own_ranks(*cell.owner, variant);
      !contains(ranks, cell.ranks)) {
    cell.skip_reason = fmt::format("it lists only ranks = [{}]", fmt::join(ranks, ", "));
    return;
  }
  if (!variant.devices.empty() && !contains(variant.devices, cell.device())) {
    cell.skip_reason = "it runs only on " + join(variant.devices, ", ");
    return;
  }
  if (cell.gpus != nullptr && lacks_gpus(cell, cell.gpus->shortage(cell.ranks))) return;
  if (cell.torch->suits_no_gpu && cell.gpus != nullptr && lacks_gpus(cell, cell.torch->skip_reason))
    return;
  if (!cell.torch->environment) {
    cell.skip_reason = cell.torch->skip_reason;
    cell.error = cell.torch->error;
    return;
  }
  const Environment& environment = cell.environment();
  if (cell.owner->language != Language::kCpp && environment.interpreter.empty()) {
    cell.skip_reason = "only C++ can run on a bare LibTorch";
    return;
  }
  if (cell.gpus != nullptr && lacks_gpus(cell, why_unfit(environment, *cell.gpus))) return;
  for (const Unsupported& entry : variant.unsupported) {
    if (!entry.when.holds(environment.version, cell.device(), cell.ranks)) continue;
    cell.skip_reason = entry.reason;
    return;
  }
  for (const ExpectedFailure& entry : variant.fails) {
    if (entry.when.holds(environment.version, cell.device(), cell.ranks)) {
      cell.expected.push_back(entry.signature);
    }
  }
}

}  // namespace

const Environment& Cell::environment() const {
  if (!torch->environment) throw Error("torch " + torch->label + " is not installed");
  return *torch->environment;
}

Dependencies Cell::dependencies() const {
  Dependencies all = owner->dependencies;
  for (const Need& need : variant->needs) {
    if (!need.when.holds(environment().version, device(), ranks)) continue;
    for (const Requirement& package : need.packages) add_once(all.requirements, package);
  }
  return all;
}

std::vector<Cell> plan(const std::vector<Case>& cases, std::span<const Supplied> environments,
                       const Selection& selection) {
  require_known_variants(cases, selection.variants);
  std::vector<Cell> cells;
  for (const Case& owner : cases) {
    for (const Variant& variant : owner.variants) {
      const bool selected =
          selection.variants.empty() || contains(selection.variants, variant.name);
      if (!selected && !owner.plain) continue;
      for (const int ranks : counts_for(owner, variant, selection)) {
        for (const Supplied& torch : environments) {
          cells.push_back({.owner = &owner,
                           .variant = &variant,
                           .torch = &torch,
                           .gpus = selection.gpus,
                           .ranks = ranks});
          decide(cells.back());
        }
        if (cells.size() > kMaxCells) {
          throw UsageError(fmt::format(
              "that is more than {} cells; choose fewer with --torch, --ranks or --variant",
              kMaxCells));
        }
      }
    }
  }
  return cells;
}

Selection one_cell_of(const std::vector<Case>& cases, Selection selection) {
  if (cases.size() != 1 || selection.variants.size() > 1 || selection.ranks.size() > 1) {
    throw UsageError("a bisection takes one case, file or command, at one variant and rank count");
  }
  require_known_variants(cases, selection.variants);
  const Case& owner = cases.front();
  const std::string wanted = selection.variants.empty() ? "broken" : selection.variants.front();
  const Variant* variant = owner.variants.size() == 1 ? owner.variants.data() : nullptr;
  Strings names;
  for (const Variant& each : owner.variants) {
    if (each.name == wanted) variant = &each;
    names.push_back(each.name);
  }
  if (variant == nullptr)
    throw UsageError("give one of these with --variant: " + join(names, ", "));
  if (!owner.plain) selection.variants = {variant->name};
  if (selection.ranks.empty()) selection.ranks = {fewest_ranks(owner, *variant)};
  return selection;
}

int fewest_ranks(const Case& owner, const Variant& variant) {
  std::set<std::pair<bool, int>> by_preference;
  for (const int ranks : own_ranks(owner, variant)) {
    const auto excuses = [ranks](const Unsupported& entry) {
      return contains(entry.when.ranks, ranks);
    };
    by_preference.emplace(
        std::any_of(variant.unsupported.begin(), variant.unsupported.end(), excuses), ranks);
  }
  return by_preference.begin()->second;
}

Cell moved_to(const Cell& cell, const Supplied& torch) {
  Cell moved{.owner = cell.owner,
             .variant = cell.variant,
             .torch = &torch,
             .gpus = cell.gpus,
             .ranks = cell.ranks};
  decide(moved);
  return moved;
}

}  // namespace torchrepro
