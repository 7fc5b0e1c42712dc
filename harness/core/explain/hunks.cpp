#include "explain/hunks.hpp"

#include <algorithm>
#include <set>

#include "explain/excerpt.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

using Reason = Suspect::Reason;

const Statement& statement_of(const StatementRange& range, size_t index) {
  return range.place.source->statements[index];
}

Strings keys_of(const StatementRange& range, bool with_indent) {
  Strings keys;
  for (size_t i = range.statements.begin; i < range.statements.end; ++i) {
    const size_t indent = statement_of(range, i).start.column -
                          statement_of(range, range.statements.begin).start.column;
    keys.push_back((with_indent ? std::to_string(indent) : "") + statement_of(range, i).key);
  }
  return keys;
}

// The edits are indices into each file's statements. A change of indentation counts only if nothing
// else has changed.
std::vector<Edit> changes_in(const RangePair& comparison) {
  const auto& [older, newer, suspect_is_newer] = comparison;
  std::vector<Edit> changes = changes_between(keys_of(older, false), keys_of(newer, false));
  if (changes.empty()) changes = changes_between(keys_of(older, true), keys_of(newer, true));
  const auto shift = [](Span& span, size_t by) {
    span = {.begin = span.begin + by, .end = span.end + by};
  };
  for (Edit& change : changes) {
    shift(change.older, older.statements.begin);
    shift(change.newer, newer.statements.begin);
  }
  return changes;
}

std::set<std::string> words_in(const StatementRange& range, Span span) {
  static const Pattern word(R"(([A-Za-z_]\w*))");
  std::set<std::string> words;
  for (size_t i = span.begin; i < span.end; ++i) {
    for (const std::string& each : word.all_in(statement_of(range, i).key)) words.insert(each);
  }
  return words;
}

// Scores the message's words in a change. A word that the change adds or removes counts more than
// one that is on both sides.
double share_of_message(const RangePair& comparison, const Edit& change, const WordWeights& words) {
  constexpr double kMaxShare = 6;
  const std::set<std::string> before = words_in(comparison.older, change.older);
  const std::set<std::string> after = words_in(comparison.newer, change.newer);
  double share = 0;
  for (const auto& [word, weight] : words) {
    if (before.contains(word) != after.contains(word)) share += weight;
    if (before.contains(word) && after.contains(word)) share += weight / 5;
  }
  return std::min(share, kMaxShare);
}

// Returns the distance in statements, which is 0 only if `span` contains the statement.
size_t distance_to(Span span, size_t statement) {
  if (statement < span.begin) return span.begin - statement;
  return statement < span.end ? 0 : statement - span.end + 1;
}

bool is_in_signature(const StatementRange& range, Span span) {
  for (size_t i = span.begin; i < span.end; ++i) {
    if (statement_of(range, i).tokens.front() == "def" &&
        &range.place.source->innermost_around(i) == range.place.definition)
      return true;
  }
  return false;
}

// torch has been rewriting its asserts as `if not ...: raise AssertionError` throughout its source,
// which changes no behaviour.
bool only_rewords_a_check(const RangePair& comparison, const Edit& change) {
  const auto only_has = [](const StatementRange& range, Span span,
                           const std::set<std::string>& keywords) {
    for (size_t i = span.begin; i < span.end; ++i) {
      if (!keywords.contains(statement_of(range, i).tokens.front())) return false;
    }
    return true;
  };
  return only_has(comparison.older, change.older, {"assert", "raise", "import", "from"}) &&
         only_has(comparison.newer, change.newer, {"assert", "raise", "import", "from", "if"});
}

void score_hunk(const RangePair& comparison, const Edit& change, const Suspect& suspect,
                const WordWeights& words, Hunk& hunk) {
  const double share = share_of_message(comparison, change, words);
  const Span own = comparison.suspect_is_newer ? change.newer : change.older;
  const auto size = static_cast<double>(change.older.size() + change.newer.size());
  double closeness = 0;
  if (suspect.failing_statement) {
    const size_t distance = distance_to(own, *suspect.failing_statement);
    // A change after the failing line counts less, because that code did not run.
    const double nearby = (own.begin > *suspect.failing_statement ? 0.6 : 1.5) /
                          (1 + (static_cast<double>(distance) / 3));
    closeness = distance == 0 ? 3 : nearby;
    hunk.why = distance == 0 ? "a line of the traceback" : "in a function of the traceback";
  } else if (suspect.reason == Reason::kCalled) {
    closeness = only_rewords_a_check(comparison, change) ? 0.05 : 0.3 + std::min(size / 10, 1.0);
    hunk.why = "called by the script";
  } else if (suspect.reason == Reason::kNamed) {
    closeness = is_in_signature(comparison.newer, change.newer) ? 2 : 0.2;
    hunk.why = "named in the message";
  } else {
    hunk.why = "has a name from the message";
  }
  constexpr double kMinShare = 1.5;
  if (suspect.reason == Reason::kHoldsName && share < kMinShare) return;
  // For a function that was only called, the message counts less: it may be the script's own.
  const double message_weight =
      suspect.reason == Reason::kCalled ? 0.3 * suspect.weight : (1 + (2 * suspect.weight)) / 3;
  hunk.score = (suspect.weight * closeness) + (message_weight * share);
}

}  // namespace

std::vector<Hunk> hunks_of(const RangePair& comparison, const Suspect& suspect,
                           const WordWeights& words) {
  const Place& older = comparison.older.place;
  const Place& newer = comparison.newer.place;
  std::vector<Hunk> hunks;
  for (const Edit& change : changes_in(comparison)) {
    Hunk hunk{.file = newer.path(), .function = newer.definition->name};
    score_hunk(comparison, change, suspect, words, hunk);
    if (hunk.score <= 0) continue;
    if (older.file != newer.file || older.definition->name != hunk.function) {
      hunk.moved_from =
          (older.file != newer.file ? older.path() + " in " : "") + older.definition->name;
    }
    ExcerptFocus focus{.words = &words, .is_in_newer = comparison.suspect_is_newer};
    if (suspect.failing_statement)
      focus.line = suspect.place.source->statements[*suspect.failing_statement].start.line;
    write_excerpt(older, newer, change, focus, hunk);
    hunks.push_back(hunk);
  }
  return hunks;
}

}  // namespace torchrepro
