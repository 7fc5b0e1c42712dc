#include "compare/same_across.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "compare/value_differences.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

// Returns what the cells that are held against each other have in common.
Strings line_along(const std::string& axis, const CellKey& key, size_t column) {
  return {axis,
          key.folder,
          key.case_name,
          key.variant,
          axis == "torch" ? "" : std::to_string(column),
          axis == "devices" ? "" : key.device,
          axis == "ranks" ? "" : std::to_string(key.ranks)};
}

std::string place_along(const std::string& axis, const CellKey& key) {
  if (axis == "torch") return "torch " + key.torch;
  return axis == "ranks" ? count_of(key.ranks, "rank") : key.device;
}

}  // namespace

Records on_the_ranks_of(const Records& other, const Records& reference) {
  using RanksByName = std::map<std::pair<std::string, std::string>, std::set<int>>;
  RanksByName wanted;
  RanksByName present;
  for (const Record& record : other) wanted[{record.test, record.name}].insert(record.rank);
  for (const Record& record : reference) present[{record.test, record.name}].insert(record.rank);
  Records spread;
  for (Record record : reference) {
    const std::set<int>& own = present.at({record.test, record.name});
    std::set<int>& ranks = wanted[{record.test, record.name}];
    if (ranks.empty()) ranks = {*own.begin()};
    const int from = record.rank;
    for (const int rank : ranks) {
      record.rank = rank;
      if (from == (own.contains(rank) ? rank : *own.begin())) spread.push_back(record);
    }
  }
  return spread;
}

namespace {

// Returns a line for each value that differs.
Strings differences_along(const std::string& axis, const Result& reference, const Result& other) {
  constexpr size_t kMostListed = 10;
  auto [first, own] = comparable_records(reference, other);
  if (axis == "ranks") first = on_the_ranks_of(own, first);
  Strings lines;
  for (const ValueDifference& each :
       value_differences({first}, {own}, other.judgement.same_across.tolerance)) {
    if (lines.size() < kMostListed) lines.push_back(each.describe());
  }
  return lines;
}

}  // namespace

void turn_red(Result& result, const std::string& axis, const std::string& message) {
  Judgement& judgement = result.judgement;
  judgement.outcome = Outcome::kWrongResult;
  judgement.verdict = Verdict::kRegressed;
  judgement.reason = fmt::format("expected the same values across {}\ngot {}", axis, message);
  judgement.failure = {
      .type = "CheckFailed", .message = message, .rank = 0, .check = "same across " + axis};
  result.counts.failed_runs = result.counts.runs;
  result.provenance.inputs.fingerprint.clear();
}

HeldValues hold_values(Matrix& matrix) {
  std::map<Strings, CellIndexes> lines;
  for (size_t cell = 0; cell < matrix.results.size(); ++cell) {
    const Result& result = matrix.results[cell];
    if (result.judgement.verdict != Verdict::kPassed) continue;
    for (const std::string& axis : result.judgement.same_across.axes)
      lines[line_along(axis, result.key, cell % matrix.columns)].push_back(cell);
  }
  HeldValues held;
  std::map<size_t, std::pair<std::string, std::string>> wrong;
  for (const auto& [line, cells] : lines) {
    const std::string& axis = line.front();
    Result& reference = matrix.results[cells.front()];
    const size_t earlier = held.comparisons;
    for (size_t i = 1; i < cells.size(); ++i) {
      const Result& other = matrix.results[cells[i]];
      if (reference.reported.records.empty() && other.reported.records.empty()) continue;
      ++held.comparisons;
      const Strings differences = differences_along(axis, reference, other);
      if (differences.empty()) continue;
      wrong.try_emplace(cells[i], axis,
                        fmt::format("{} against {}, {}", place_along(axis, reference.key),
                                    place_along(axis, other.key), join(differences, "\n")));
    }
    const std::string caveat =
        fmt::format("no value was held across {}: {}", axis,
                    cells.size() > 1 ? "it recorded none" : "no other such cell passed");
    if (held.comparisons > earlier || reference.provenance.cached) continue;
    add_once(reference.reported.caveats, caveat);
    held.revised.push_back(cells.front());
  }
  for (const auto& [cell, why] : wrong) {
    turn_red(matrix.results[cell], why.first, why.second);
    held.revised.push_back(cell);
  }
  return held;
}

}  // namespace torchrepro
