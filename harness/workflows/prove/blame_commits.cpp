#include "prove/blame_commits.hpp"

#include <fmt/format.h>

#include "process/command.hpp"
#include "util/contains.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

// The lines of a change, in the newer version's file and in the older one's.
struct ChangedLines {
  Span newer;
  Strings older;
};

// A change may revert only some statements, so its text is compared with what it replaces.
std::vector<ChangedLines> lines_changed_by(const SourceChange& change, TorchPair& sources,
                                           bool bad_is_older) {
  const auto slice = [](const Strings& lines, Span span) {
    const auto at = [&](size_t line) {
      return lines.begin() +
             std::min<std::ptrdiff_t>(std::ssize(lines), static_cast<std::ptrdiff_t>(line));
    };
    return Strings(at(span.begin), at(span.end));
  };
  const auto lines_in = [](const std::string* text) {
    return lines_of(text == nullptr ? "" : *text);
  };
  const Strings before = slice(lines_in(sources.bad_text(change.file())), change.lines);
  const Strings after = lines_of(change.text);
  const Strings good =
      slice(lines_in(sources.good_text(change.comparison->good_file)), change.good_lines);
  std::vector<ChangedLines> found;
  for (const auto& [in_bad, in_text] : changes_between(before, after)) {
    if (!bad_is_older) {
      found.push_back({.newer = {.begin = change.lines.begin + in_bad.begin,
                                 .end = change.lines.begin + in_bad.end},
                       .older = slice(after, in_text)});
      continue;
    }
    const auto place = std::ranges::search(good, slice(after, in_text), {}, trim, trim);
    const size_t begin = change.good_lines.begin + (place.begin() - good.begin());
    found.push_back(
        {.newer = {.begin = begin, .end = begin + place.size()}, .older = slice(before, in_bad)});
  }
  return found;
}

}  // namespace

std::vector<Commit> commits_behind(const Changes& changes, ChangeIndex& index, bool bad_is_older,
                                   const CommitRange& range, const fs::path& clone) {
  static const Pattern pull_request(R"(\(#(\d{1,9})\)[^(]*$)");
  std::multimap<std::string, Commit, std::greater<>> by_time;
  const auto log = [&](const Strings& selection) {
    Strings words = {"git",
                     "-C",
                     clone,
                     "log",
                     "--no-patch",
                     "--format=%ct %H %s",
                     range.older + ".." + range.newer};
    append(words, selection);
    for (const std::string& line :
         lines_of(output_of({.arguments = words}, "read " + clone.string(), 600))) {
      const Strings fields = split(line, ' ');
      if (fields.size() < 3) continue;
      Commit commit{.id = fields[1], .subject = join({fields.begin() + 2, fields.end()}, " ")};
      if (const auto number = pull_request.groups_in(commit.subject))
        commit.pull_request = std::stoi(number->front());
      by_time.emplace(fields[0], commit);
    }
  };
  for (const SourceChange* change : changes) {
    const std::string& good_file = change->comparison->good_file;
    for (const auto& [newer, older] : lines_changed_by(*change, index.sources(), bad_is_older)) {
      if (newer.size() > 0) {
        log({fmt::format("-L{},{}:torch/{}", newer.begin + 1, newer.end,
                         bad_is_older ? good_file : change->file())});
      } else if (!older.empty()) {
        // Lines that were only deleted have no number in the newer version, so their text is
        // sought.
        const auto longest =
            std::ranges::max(older, {}, [](const auto& line) { return trim(line).size(); });
        if (!trim(longest).empty())
          log({"-S" + trim(longest), "--", "torch/" + (bad_is_older ? change->file() : good_file)});
      }
    }
  }
  std::vector<Commit> commits;
  for (const auto& [time, commit] : by_time) add_once(commits, commit);
  return commits;
}

}  // namespace torchrepro
