#include "impact/sweep.hpp"

#include <algorithm>

#include "judge/failure_signature.hpp"

namespace torchrepro {
namespace {

std::vector<size_t> oldest_first(const std::vector<Result>& results, size_t start, size_t columns) {
  std::vector<size_t> ran;
  for (size_t i = start; i < start + columns; ++i) {
    if (results[i].judgement.outcome) ran.push_back(i);
  }
  std::ranges::stable_sort(ran, {}, [&](size_t i) { return Version::parse(results[i].key.torch); });
  return ran;
}

size_t join_group(const std::vector<Result>& results, size_t index, Sweep& sweep) {
  const FailureSignature signature(results[index]);
  const auto same = [&](const FailureGroup& group) {
    const FailureSignature first(results[group.results.front()]);
    return first.is_seen_in(signature) && signature.is_seen_in(first);
  };
  const auto group =
      static_cast<size_t>(std::ranges::find_if(sweep.groups, same) - sweep.groups.begin());
  if (group == sweep.groups.size()) sweep.groups.push_back({.signature = signature.text()});
  sweep.groups[group].results.push_back(index);
  return group;
}

Sweep sweep_of(const std::vector<Result>& results, size_t start, size_t columns) {
  Sweep sweep{.first_result = start};
  std::optional<size_t> previous;
  std::optional<size_t> previous_group;
  for (const size_t index : oldest_first(results, start, columns)) {
    std::optional<size_t> group;
    if (results[index].judgement.failure) group = join_group(results, index, sweep);
    if (previous && group != previous_group) {
      Transition::Kind kind = Transition::Kind::kFailsDifferently;
      if (!previous_group) kind = Transition::Kind::kBroke;
      if (!group) kind = Transition::Kind::kFixed;
      sweep.transitions.push_back({.kind = kind,
                                   .before = *previous,
                                   .after = index,
                                   .from_group = previous_group,
                                   .to_group = group});
    }
    previous = index;
    previous_group = group;
  }
  return sweep;
}

}  // namespace

std::string name_of(Transition::Kind kind) {
  if (kind == Transition::Kind::kFailsDifferently) return "fails-differently";
  return kind == Transition::Kind::kBroke ? "broke" : "fixed";
}

std::vector<Sweep> sweeps_in(const Matrix& matrix) {
  std::vector<Sweep> sweeps;
  for (size_t row = 0; row < matrix.rows(); ++row) {
    if (matrix.at(row, 0).key.is_plain())
      sweeps.push_back(sweep_of(matrix.results, matrix.index_of(row, 0), matrix.columns));
  }
  return sweeps;
}

}  // namespace torchrepro
