#include "reporters/matrix_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <span>

#include "reporters/cell_detail.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

struct Mark {
  const char* word;
  const char* meaning;
};

// Red words are in capitals, so that they stand out without colour.
Mark mark_of(const Result& result) {
  switch (result.verdict) {
    case Verdict::kPassed:
      return {.word = "pass", .meaning = "passed, as expected"};
    case Verdict::kReproduced:
      return result.outcome == Outcome::kWrongResult
                 ? Mark{.word = "wrong", .meaning = "ran, and failed the documented check"}
                 : Mark{.word = "fails", .meaning = "failed in the documented way"};
    case Verdict::kSkipped:
      return {.word = "-", .meaning = "skipped"};
    case Verdict::kRegressed:
      return {.word = "REGRESSED", .meaning = "expected to pass, and did not"};
    case Verdict::kNotReproduced:
      return {.word = "NOT-REPRO", .meaning = "expected to fail, and passed"};
    case Verdict::kDifferentFailure:
      return {.word = "DIFFERENT", .meaning = "failed, but not in the documented way"};
    case Verdict::kFlaky:
      return {.word = "FLAKY", .meaning = "its repeats disagree"};
    default:
      return {.word = "ERROR", .meaning = "the harness or the environment failed"};
  }
}

std::vector<Strings> heading(std::span<const Result> first_row, Style style) {
  Strings versions = {"", style.bold(first_row.front().device)};
  Strings sources = {"", style.bold(first_row.front().device == "cuda" ? "GPUs" : "ranks")};
  for (const Result& result : first_row) {
    const EnvironmentFacts& facts = result.environment;
    versions.push_back(style.bold(printable(result.torch)));
    sources.push_back(facts.source == "path" ? facts.id : facts.source);
  }
  return {versions, sources};
}

// Groups cells, in order of first appearance, under the text that `key_of` gives; "" leaves one
// out.
template <typename Key>
std::vector<std::vector<size_t>> groups_of(const std::vector<Result>& results, Key key_of) {
  std::vector<std::vector<size_t>> groups;
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string key = key_of(results[i]);
    if (key.empty()) continue;
    const auto [place, added] = places.emplace(key, groups.size());
    if (added) groups.emplace_back();
    groups[place->second].push_back(i);
  }
  return groups;
}

std::string render_skipped(const std::vector<Result>& results) {
  const auto by_reason = [](const Result& result) {
    return result.verdict == Verdict::kSkipped ? result.case_name + ": " + result.reason : "";
  };
  std::string text;
  for (const std::vector<size_t>& group : groups_of(results, by_reason)) {
    text += fmt::format("skipped {} of {}\n", count_of(group.size(), "cell"),
                        printable(by_reason(results[group.front()])));
  }
  return text.empty() ? "" : "\n" + text;
}

std::string render_red(const std::vector<Result>& results, const std::vector<int64_t>& ids,
                       Style style) {
  // One cause, such as a version that cannot be installed, is told once.
  const auto by_cause = [](const Result& result) -> std::string {
    if (is_green(result.verdict)) return "";
    // The sweep groups these.
    if (result.is_plain() && result.failure && result.verdict != Verdict::kError &&
        result.verdict != Verdict::kFlaky && result.failure->waiting.empty()) {
      return "";
    }
    return result.verdict == Verdict::kError ? "error" + result.reason
                                             : result.title() + result.environment.id;
  };
  std::string text;
  for (const std::vector<size_t>& group : groups_of(results, by_cause)) {
    const Result& result = results[group.front()];
    text += fmt::format("\n{}: {}{}\n{}\n", style.paint(name_of(result.verdict), result.verdict),
                        printable(result.title()),
                        group.size() > 1 ? ", and " + count_of(group.size() - 1, "more cell") : "",
                        indent(printable(result.reason), 2));
    if (result.failure)
      text += indent(printable(render_waiting(*result.failure, result.folder)), 2);
    if (result.confirmed) text += "  A new process ended in the same way.\n";
    if (ids[group.front()] != 0 && !result.command.empty()) {
      text += fmt::format("  see: torchrepro show --cell {}\n", ids[group.front()]);
    }
  }
  return text;
}

std::string render_device(std::span<const Result> all, size_t columns, Style style,
                          std::vector<Strings>& legend) {
  std::vector<Strings> rows = heading(all.first(columns), style);
  for (size_t start = 0; start < all.size(); start += columns) {
    const Result& first = all[start];
    const bool new_case = start == 0 || all[start - 1].case_name != first.case_name;
    const std::string name = style.bold(printable(shortened(first.case_name, 60)));
    if (new_case && !first.is_plain()) rows.push_back({name});
    Strings row = {first.is_plain() ? name : "  " + first.variant, std::to_string(first.ranks)};
    for (const Result& result : all.subspan(start, columns)) {
      const Mark mark = mark_of(result);
      row.push_back(style.paint(mark.word, result.verdict));
      add_once(legend, Strings{row.back(), mark.meaning});
    }
    // Rank counts that agree on every version share a row.
    Strings& above = rows.back();
    if (!new_case && above[0] == row[0] &&
        std::equal(row.begin() + 2, row.end(), above.begin() + 2)) {
      above[1] += "," + row[1];
    } else {
      rows.push_back(row);
    }
  }
  return align(rows) + "\n";
}

}  // namespace

std::string render_matrix(const std::vector<Result>& results, size_t columns, Style style) {
  std::string text;
  std::vector<Strings> legend;
  for (auto first = results.begin(); first != results.end();) {
    const auto next = std::find_if(first, results.end(), [&first](const Result& result) {
      return result.device != first->device;
    });
    text += render_device({first, next}, columns, style, legend);
    first = next;
  }
  return text + align(legend);
}

std::string render_summary(const std::vector<Result>& results, const std::vector<int64_t>& ids,
                           Style style) {
  std::map<Verdict, int> counts;
  for (const Result& result : results) ++counts[result.verdict];
  Strings totals;
  for (const auto& [verdict, count] : counts) {
    totals.push_back(style.paint(fmt::format("{} {}", count, name_of(verdict)), verdict));
  }
  if (results.empty()) totals.emplace_back("nothing to run");
  const auto reused = std::count_if(results.begin(), results.end(), std::mem_fn(&Result::cached));
  if (reused > 0) totals.back() += fmt::format("; {} reused, and not run", reused);
  return fmt::format("{}{}\n{}: {}\n", render_skipped(results), render_red(results, ids, style),
                     count_of(results.size(), "cell"), join(totals, ", "));
}

}  // namespace torchrepro
