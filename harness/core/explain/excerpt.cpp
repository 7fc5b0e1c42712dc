#include "explain/excerpt.hpp"

#include <algorithm>

#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr size_t kContextRows = 2;
constexpr size_t kMaxRows = 16;
constexpr double kEditedLineSimilarity = 0.8;

struct Row {
  char sign = ' ';
  size_t line = 0;  // The line is in the older file for '-', and otherwise in the newer.
  std::string text;
};
using Rows = std::vector<Row>;

std::vector<size_t> lines_in(const PythonSource& source, Span statements) {
  std::vector<size_t> lines;
  for (size_t i = statements.begin; i < statements.end; ++i) {
    for (size_t line = source.statements[i].start.line; line <= source.statements[i].end.line;
         ++line) {
      if (!source.line_keys[line].empty()) lines.push_back(line);
    }
  }
  return lines;
}

// Aligns the removed rows with the added ones, for code that has moved to another indentation.
void reindent_removed(Rows& rows, size_t from, size_t to) {
  for (Row& row : rows) {
    if (row.sign == '-')
      row.text.replace(0, std::min(from, row.text.find_first_not_of(' ')), to, ' ');
  }
}

// Returns the diff of a change, with one unchanged statement before it and one after it.
Rows rows_of(const Place& older, const Place& newer, const Edit& change) {
  Rows rows;
  const auto add = [&rows](char sign, const Place& place, const std::vector<size_t>& lines,
                           Span which) {
    for (size_t i = which.begin; i < which.end; ++i)
      rows.push_back({.sign = sign, .line = lines[i], .text = place.source->lines[lines[i]]});
  };
  const auto add_context = [&](size_t begin, size_t end) {
    const std::vector<size_t> lines = lines_in(*newer.source, {.begin = begin, .end = end});
    add(' ', newer, lines, {.end = lines.size()});
  };
  const auto keys_of = [](const Place& place, const std::vector<size_t>& lines) {
    Strings keys;
    for (const size_t line : lines) keys.push_back(place.source->line_keys[line]);
    return keys;
  };
  const std::vector<size_t> before = lines_in(*older.source, change.older);
  const std::vector<size_t> after = lines_in(*newer.source, change.newer);
  std::vector<Edit> edits = changes_between(keys_of(older, before), keys_of(newer, after));
  if (edits.empty()) edits = {{.older = {.end = before.size()}, .newer = {.end = after.size()}}};

  add_context(std::max(change.newer.begin, newer.definition->statements.begin + 1) - 1,
              change.newer.begin);
  size_t done = 0;
  for (Edit edit : edits) {
    add(' ', newer, after, {.begin = done, .end = edit.newer.begin});
    // A line that was only edited is shown right above what it became.
    while (edit.older.size() > 0 && edit.newer.size() > 0 &&
           similarity(split(older.source->line_keys[before[edit.older.begin]], ' '),
                      split(newer.source->line_keys[after[edit.newer.begin]], ' ')) >
               kEditedLineSimilarity) {
      add('-', older, before, {.begin = edit.older.begin, .end = ++edit.older.begin});
      add('+', newer, after, {.begin = edit.newer.begin, .end = ++edit.newer.begin});
    }
    add('-', older, before, edit.older);
    add('+', newer, after, edit.newer);
    done = edit.newer.end;
  }
  add(' ', newer, after, {.begin = done, .end = after.size()});
  add_context(change.newer.end, std::min(change.newer.end + 1, newer.definition->statements.end));
  if (older.definition->name != newer.definition->name && !before.empty() && !after.empty()) {
    reindent_removed(rows, older.source->statements[change.older.begin].start.column,
                     newer.source->statements[change.newer.begin].start.column);
  }
  return rows;
}

// Returns the changed row that has most of the message's words, or is nearest the failing line.
size_t centre_of(const Rows& rows, const ExcerptFocus& focus) {
  static const Pattern definition(R"(^\s*(def|class) )");
  size_t centre = 0;
  double best = -1;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].sign == ' ') continue;
    double score = 0;
    for (const auto& [word, weight] : *focus.words)
      score += rows[i].text.find(word) != std::string::npos ? weight : 0;
    if (definition.found_in(rows[i].text)) score *= 2;
    if (focus.line && (rows[i].sign == '+') == focus.is_in_newer && rows[i].line >= *focus.line) {
      score += 2.0 / static_cast<double>(1 + rows[i].line - *focus.line);
    }
    if (score > best) std::tie(best, centre) = std::pair(score, i);
  }
  return centre;
}

// Picks the changed rows, their context, and the rows that open a parenthesis around the centre.
// If those are too many, the ones nearest the centre are kept.
std::vector<size_t> rows_to_show(const Rows& rows, size_t centre) {
  std::vector<size_t> shown;
  for (size_t i = 0; i < rows.size(); ++i) {
    const auto first = rows.begin() + static_cast<std::ptrdiff_t>(i - std::min(i, kContextRows));
    const auto last =
        rows.begin() + static_cast<std::ptrdiff_t>(std::min(i + kContextRows + 1, rows.size()));
    const bool opens = i < centre && rows[i].text.ends_with('(') && centre - i < 4 * kMaxRows &&
                       std::none_of(
                           rows.begin() + static_cast<std::ptrdiff_t>(i),
                           rows.begin() + static_cast<std::ptrdiff_t>(centre),
                           [](const Row& row) { return trim(row.text).starts_with(')'); });
    if (opens || std::any_of(first, last, [](const Row& row) { return row.sign != ' '; }))
      shown.push_back(i);
  }
  const auto distance = [centre](size_t i) { return std::max(i, centre) - std::min(i, centre); };
  std::ranges::stable_sort(shown, {}, distance);
  shown.resize(std::min(shown.size(), kMaxRows));
  std::ranges::sort(shown);
  return shown;
}

}  // namespace

void write_excerpt(const Place& older, const Place& newer, const Edit& change,
                   const ExcerptFocus& focus, Hunk& hunk) {
  const Rows rows = rows_of(older, newer, change);
  const size_t centre = centre_of(rows, focus);
  const std::vector<size_t> shown = rows_to_show(rows, centre);
  size_t margin = std::string::npos;
  for (const size_t i : shown) margin = std::min(margin, rows[i].text.find_first_not_of(' '));
  const auto hides_a_change = [&rows](size_t begin, size_t end) {
    return std::any_of(rows.begin() + static_cast<std::ptrdiff_t>(begin),
                       rows.begin() + static_cast<std::ptrdiff_t>(end),
                       [](const Row& row) { return row.sign != ' '; });
  };
  size_t next = 0;
  for (const size_t i : shown) {
    if (i > next && (next > 0 || hides_a_change(0, i))) hunk.lines.emplace_back("  ...");
    hunk.lines.push_back(std::string(1, rows[i].sign) + " " +
                         rows[i].text.substr(std::min(margin, rows[i].text.size())));
    next = i + 1;
  }
  if (hides_a_change(next, rows.size())) hunk.lines.emplace_back("  ...");

  const std::vector<Statement>& statements = newer.source->statements;
  size_t line = statements.empty()
                    ? 0
                    : statements[std::min(change.newer.begin, statements.size() - 1)].start.line;
  for (size_t i = rows.size(); i-- > centre;) {
    if (rows[i].sign != '-') line = rows[i].line;
  }
  hunk.line = static_cast<int>(line) + 1;
}

}  // namespace torchrepro
