#include "explain/hunks.hpp"

#include <algorithm>
#include <set>

#include "explain/excerpt.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

using Ground = Suspect::Ground;

const Statement& statement_of(const Stretch& stretch, size_t index) {
  return stretch.place.source->statements[index];
}

Strings keys_of(const Stretch& stretch, bool with_indent) {
  Strings keys;
  for (size_t i = stretch.statements.begin; i < stretch.statements.end; ++i) {
    const size_t indent =
        statement_of(stretch, i).indent - statement_of(stretch, stretch.statements.begin).indent;
    keys.push_back((with_indent ? std::to_string(indent) : "") + statement_of(stretch, i).key);
  }
  return keys;
}

// As places in each file. A block that was only indented counts if nothing else has changed.
std::vector<Edit> changes_in(const Stretches& comparison) {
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

std::set<std::string> words_in(const Stretch& stretch, Span span) {
  static const Pattern word(R"(([A-Za-z_]\w*))");
  std::set<std::string> words;
  for (size_t i = span.begin; i < span.end; ++i) {
    for (const std::string& each : word.all_in(statement_of(stretch, i).key)) words.insert(each);
  }
  return words;
}

// A word that comes or goes tells more than one that a changed statement merely has.
double share_of_message(const Stretches& comparison, const Edit& change, const Words& words) {
  constexpr double kMost = 6;
  const std::set<std::string> before = words_in(comparison.older, change.older);
  const std::set<std::string> after = words_in(comparison.newer, change.newer);
  double share = 0;
  for (const auto& [word, weight] : words) {
    if (before.contains(word) != after.contains(word)) share += weight;
    if (before.contains(word) && after.contains(word)) share += weight / 5;
  }
  return std::min(share, kMost);
}

// In statements; 0 only if `span` holds it.
size_t distance_to(Span span, size_t statement) {
  if (statement < span.begin) return span.begin - statement;
  return statement < span.end ? 0 : statement - span.end + 1;
}

bool is_in_signature(const Stretch& stretch, Span span) {
  for (size_t i = span.begin; i < span.end; ++i) {
    if (statement_of(stretch, i).tokens.front() == "def" &&
        &stretch.place.source->innermost_around(i) == stretch.place.definition)
      return true;
  }
  return false;
}

// torch has been turning its asserts into `if not ...: raise AssertionError`, all over.
bool only_rewords_a_check(const Stretches& comparison, const Edit& change) {
  const auto only_has = [](const Stretch& stretch, Span span,
                           const std::set<std::string>& keywords) {
    for (size_t i = span.begin; i < span.end; ++i) {
      if (!keywords.contains(statement_of(stretch, i).tokens.front())) return false;
    }
    return true;
  };
  return only_has(comparison.older, change.older, {"assert", "raise", "import", "from"}) &&
         only_has(comparison.newer, change.newer, {"assert", "raise", "import", "from", "if"});
}

void judge(const Stretches& comparison, const Edit& change, const Suspect& suspect,
           const Words& words, Hunk& hunk) {
  const double share = share_of_message(comparison, change, words);
  const Span own = comparison.suspect_is_newer ? change.newer : change.older;
  const auto size = static_cast<double>(change.older.size() + change.newer.size());
  double closeness = 0;
  if (suspect.failing_statement) {
    const size_t distance = distance_to(own, *suspect.failing_statement);
    // What comes after the failing line did not get to run.
    const double nearby = (own.begin > *suspect.failing_statement ? 0.6 : 1.5) /
                          (1 + (static_cast<double>(distance) / 3));
    closeness = distance == 0 ? 3 : nearby;
    hunk.why = distance == 0 ? "a line of the traceback" : "in a function of the traceback";
  } else if (suspect.ground == Ground::kCalled) {
    closeness = only_rewords_a_check(comparison, change) ? 0.05 : 0.3 + std::min(size / 10, 1.0);
    hunk.why = "called by the script";
  } else if (suspect.ground == Ground::kNamed) {
    closeness = is_in_signature(comparison.newer, change.newer) ? 2 : 0.2;
    hunk.why = "named in the message";
  } else {
    hunk.why = "has a name from the message";
  }
  constexpr double kTelling = 1.5;
  if (suspect.ground == Ground::kHoldsName && share < kTelling) return;
  // The message of a script's own assert is not about torch's code.
  const double trust =
      suspect.ground == Ground::kCalled ? 0.3 * suspect.weight : (1 + (2 * suspect.weight)) / 3;
  hunk.score = (suspect.weight * closeness) + (trust * share);
}

}  // namespace

std::vector<Hunk> hunks_of(const Stretches& comparison, const Suspect& suspect,
                           const Words& words) {
  const Place& older = comparison.older.place;
  const Place& newer = comparison.newer.place;
  std::vector<Hunk> hunks;
  for (const Edit& change : changes_in(comparison)) {
    Hunk hunk{.file = newer.path(), .function = newer.definition->name};
    judge(comparison, change, suspect, words, hunk);
    if (hunk.score <= 0) continue;
    if (older.file != newer.file || older.definition->name != hunk.function) {
      hunk.moved_from =
          (older.file != newer.file ? older.path() + " in " : "") + older.definition->name;
    }
    Focus focus{.words = &words, .is_in_newer = comparison.suspect_is_newer};
    if (suspect.failing_statement)
      focus.line = suspect.place.source->statements[*suspect.failing_statement].first_line;
    write_excerpt(older, newer, change, focus, hunk);
    hunks.push_back(hunk);
  }
  return hunks;
}

}  // namespace torchrepro
