#include "compare/pairing.hpp"

#include <fmt/format.h>

#include "plan/planner.hpp"
#include "util/error.hpp"

namespace torchrepro {
namespace {

std::vector<const Variant*> variants_of(const Case& target, const Pairing& pairing) {
  if (!target.traits.has_manifest && (!pairing.compared.empty() || !pairing.variant.empty())) {
    throw UsageError(target.name +
                     " has no variants; give it a case.toml, or compare two versions");
  }
  if (!target.traits.has_manifest || (pairing.compared.empty() && pairing.variant.empty())) {
    const Variant* fixed = target.variant_named(kFixed);
    return {fixed != nullptr ? fixed : target.variants.data()};
  }
  std::vector<const Variant*> variants;
  for (const std::string& name :
       pairing.compared.empty() ? Strings{pairing.variant} : pairing.compared) {
    if (variants.emplace_back(target.variant_named(name)) != nullptr) continue;
    Strings known;
    for (const Variant& each : target.variants) known.push_back(each.name);
    throw UsageError(
        fmt::format(R"({} has no variant "{}"{})", target.name, name, suggestion(name, known)));
  }
  return variants;
}

void add_against_first(const std::vector<Cell>& cells, std::vector<std::vector<Cell>>& runs) {
  if (cells.size() == 1) runs.push_back(cells);
  for (size_t i = 1; i < cells.size(); ++i) runs.push_back({cells.front(), cells[i]});
}

}  // namespace

std::vector<std::vector<Cell>> pair_up(const std::vector<Case>& cases,
                                       const std::vector<PreparedEnvironment>& environments,
                                       const Pairing& pairing) {
  std::vector<std::vector<Cell>> runs;
  for (const Case& target : cases) {
    const std::vector<const Variant*> variants = variants_of(target, pairing);
    const std::vector<int> counts = pairing.ranks.empty()
                                        ? std::vector{fewest_ranks(target, *variants.front())}
                                        : pairing.ranks;
    for (const int ranks : counts) {
      std::vector<Cell> cells;
      for (const PreparedEnvironment& torch : environments) {
        for (const Variant* variant : variants) {
          cells.push_back(with_environment({.target = share(target),
                                            .variant = share(*variant),
                                            .gpus = pairing.gpus,
                                            .ranks = ranks},
                                           share(torch)));
        }
        if (variants.size() > 1) add_against_first(std::exchange(cells, {}), runs);
      }
      add_against_first(cells, runs);
    }
  }
  return runs;
}

}  // namespace torchrepro
