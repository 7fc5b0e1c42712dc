#include "reporters/sweep_report.hpp"

#include <fmt/format.h>

#include "impact/test_index.hpp"
#include "reporters/test_table_report.hpp"

namespace torchrepro {
namespace {

std::string letter_of(size_t group) {
  constexpr size_t kLetters = 26;
  return (group < kLetters ? "" : letter_of((group / kLetters) - 1)) +
         static_cast<char>('A' + (group % kLetters));
}

Strings versions_of(const FailureGroup& group, const std::vector<Result>& results) {
  Strings versions;
  for (const size_t index : group.results) versions.push_back(results[index].key.torch);
  return versions;
}

std::string render_groups(const Sweep& sweep, const std::vector<Result>& results) {
  std::string text;
  for (size_t i = 0; const FailureGroup& group : sweep.groups) {
    text += fmt::format("  {}  {}\n     on {}\n", letter_of(i++), printable(group.signature),
                        join(versions_of(group, results), ", "));
    const Failure& failure = results[group.results.front()].judgement.failure.value();
    if (!failure.test.empty()) {
      text +=
          fmt::format("     in {}{}\n", printable(failure.test),
                      failure.other_tests.empty()
                          ? ""
                          : ", with " + count_of(failure.other_tests.size(), "more failed test"));
    }
    if (const int64_t id = results[group.results.front()].id; id != 0) {
      text += fmt::format("     see: torchrepro show --cell {}\n", id);
    }
  }
  return text;
}

std::string render_transitions(const Sweep& sweep, const std::vector<Result>& results,
                               const BisectHint& hint) {
  std::vector<Strings> rows;
  std::string hints;
  for (const Transition& transition : sweep.transitions) {
    const Result& before = results[transition.before];
    const Result& after = results[transition.after];
    Strings letters;
    for (const std::optional<size_t>& group : {transition.from_group, transition.to_group}) {
      if (group) letters.push_back(letter_of(*group));
    }
    rows.push_back({"  " + replace_all(name_of(transition.kind), "-", " "),
                    fmt::format("after {}, by {}", before.key.torch, after.key.torch),
                    join(letters, " to ")});
    if (!hint) continue;
    if (transition.kind == Transition::Kind::kBroke)
      hints += "    " + hint(before, after, "") + "\n";
    if (transition.kind == Transition::Kind::kFixed)
      hints += "    " + hint(after, before, "") + "\n";
  }
  if (rows.empty()) return "";
  return "\n" + align(rows) +
         (hints.empty() ? "" : "\n  To see what changed:\n" + printable(hints));
}

bool tests_explain_every_failure(const Sweep& sweep, const std::vector<Result>& results) {
  return std::ranges::all_of(sweep.tests.cells, [&results](size_t cell) {
    return TestIndex(results[cell]).find(kWholeTarget).failures.empty();
  });
}

std::string render_changed_values(const Sweep& sweep, const std::vector<Result>& results,
                                  Style style) {
  constexpr size_t kMostValues = 20;
  if (sweep.values.empty()) return "";
  const CellKey& key = results[sweep.first_result].key;
  std::string text =
      fmt::format("\n{}, {}, records other values:\n", style.bold(printable(key.case_name)),
                  count_of(key.ranks, key.device == "cuda" ? "GPU" : "rank"));
  for (size_t i = 0; i < std::min(sweep.values.size(), kMostValues); ++i) {
    const ValueTransition& change = sweep.values[i];
    text += printable(fmt::format("  after {}, by {}  {}\n", results[change.before].key.torch,
                                  results[change.after].key.torch, change.difference.describe()));
  }
  if (sweep.values.size() > kMostValues)
    text += fmt::format("  And {} more.\n", sweep.values.size() - kMostValues);
  return text;
}

}  // namespace

Json value_difference_to_json(const ValueDifference& difference) {
  const auto value_of = [](const std::string& text) {
    return text.empty() ? Json() : Json::parse(text);
  };
  return {{"name", difference.name},
          {"test", text_or_null(difference.test)},
          {"position", text_or_null(difference.position)},
          {"from", value_of(difference.from)},
          {"to", value_of(difference.to)},
          {"rtol", difference.tolerance.relative},
          {"atol", difference.tolerance.absolute}};
}

std::string render_sweeps(const std::vector<Sweep>& sweeps, const std::vector<Result>& results,
                          const BisectHint& hint, Style style) {
  std::string text;
  for (const Sweep& sweep : sweeps) {
    if (!sweep.tests.rows.empty()) text += render_test_table(sweep.tests, results, hint, style);
    text += render_changed_values(sweep, results, style);
    if (sweep.groups.empty() || tests_explain_every_failure(sweep, results)) continue;
    const Result& first = results[sweep.first_result];
    text += fmt::format("\n{}, {}, fails in {}:\n{}{}", style.bold(printable(first.key.case_name)),
                        count_of(first.key.ranks, first.key.device == "cuda" ? "GPU" : "rank"),
                        count_of(sweep.groups.size(), "way"), render_groups(sweep, results),
                        render_transitions(sweep, results, hint));
  }
  return text;
}

Json sweeps_to_json(const std::vector<Sweep>& sweeps, const std::vector<Result>& results) {
  const auto index_or_null = [](std::optional<size_t> index) {
    return index ? Json(*index) : Json();
  };
  Json all = Json::array();
  for (const Sweep& sweep : sweeps) {
    Json failures = Json::array();
    for (const FailureGroup& group : sweep.groups) {
      failures.push_back({{"signature", group.signature},
                          {"torch", versions_of(group, results)},
                          {"cells", group.results}});
    }
    Json transitions = Json::array();
    for (const Transition& transition : sweep.transitions) {
      transitions.push_back({{"kind", name_of(transition.kind)},
                             {"after", results[transition.before].key.torch},
                             {"by", results[transition.after].key.torch},
                             {"from", index_or_null(transition.from_group)},
                             {"to", index_or_null(transition.to_group)}});
    }
    Json values = Json::array();
    for (const ValueTransition& change : sweep.values) {
      values.emplace_back(value_difference_to_json(change.difference))
          .update({{"after", results[change.before].key.torch},
                   {"by", results[change.after].key.torch}});
    }
    const Result& first = results[sweep.first_result];
    all.push_back(
        {{"case", first.key.case_name},
         {"device", first.key.device},
         {"ranks", first.key.ranks},
         {"failures", failures},
         {"transitions", transitions},
         {"values", values},
         {"suite", sweep.tests.rows.empty() ? Json() : test_table_to_json(sweep.tests, results)}});
  }
  return all;
}

}  // namespace torchrepro
