#include "plan/grid.hpp"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "resolve/cuda_compatibility.hpp"
#include "util/contains.hpp"

namespace torchrepro {

Grid::Grid(const std::vector<Case>& cases, const std::vector<ResolvedTorch>& columns,
           const std::vector<Selection>& selections) {
  for (const Selection& selection : selections) {
    for (Cell& cell : plan(cases, std::vector<PreparedEnvironment>(columns.size()), selection)) {
      cell.column += choices.size();
      cells.push_back(std::move(cell));
    }
    append(choices, selection.gpus ? for_gpus(columns) : columns);
  }
}

std::string Grid::identity(const std::function<Strings(const Case&)>& sources_of) const {
  Strings parts;
  const Case* previous = nullptr;
  for (const Cell& cell : cells) {
    if (previous == nullptr || !previous->is_same_as(*cell.target)) {
      previous = cell.target.get();
      append(parts, {cell.target->name, cell.target->manifest_fingerprint});
      append(parts, sources_of(*cell.target));
    }
    parts.push_back(fmt::format("{} {} {} {}", cell.variant->name, choices[cell.column].label,
                                cell.device(), cell.ranks));
  }
  return fingerprint(parts);
}

std::vector<CellIndexes> Grid::bundles() const {
  std::map<std::tuple<size_t, int, int>, CellIndexes> by_key;
  int target_number = 0;
  for (size_t cell_index = 0; cell_index < cells.size(); ++cell_index) {
    const Cell& cell = cells[cell_index];
    if (cell_index > 0 && !cell.target->is_same_as(*cells[cell_index - 1].target)) ++target_number;
    by_key[{cell.column, target_number, cell.ranks}].push_back(cell_index);
  }
  std::vector<CellIndexes> all;
  all.reserve(by_key.size());
  for (auto& [key, cell_indexes] : by_key) all.push_back(std::move(cell_indexes));
  return all;
}

std::vector<int> Grid::shard_of_each(int count) const {
  // Skips and past times are not used as weights, because every machine must get the same answer.
  size_t total = 0;
  for (const Cell& cell : cells) total += cell.ranks;
  std::vector<int> shards(cells.size());
  size_t before = 0;
  for (const CellIndexes& bundle : bundles()) {
    const size_t weight = bundle.size() * cells[bundle.front()].ranks;
    const size_t shard = ((2 * before) + weight) * count / std::max<size_t>(2 * total, 1);
    for (const size_t cell_index : bundle) shards[cell_index] = static_cast<int>(shard) + 1;
    before += weight;
  }
  return shards;
}

}  // namespace torchrepro
