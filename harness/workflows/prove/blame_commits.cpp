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

// Returns the arguments of `git log` that select the commits for these lines, or none.
Strings selection_for(const ChangedLines& lines, const std::string& older_file,
                      const std::string& newer_file) {
  if (lines.newer.size() > 0)
    return {fmt::format("-L{},{}:torch/{}", lines.newer.begin + 1, lines.newer.end, newer_file)};
  // Lines that were only deleted have no number in the newer version, so their text is sought.
  std::string longest;
  for (const std::string& line : lines.older) {
    if (trim(line).size() > longest.size()) longest = trim(line);
  }
  return longest.empty() ? Strings() : Strings{"-S" + longest, "--", "torch/" + older_file};
}

using CommitsByTime = std::multimap<std::string, Commit, std::greater<>>;

void add_commits(const Strings& selection, const CommitRange& range, const fs::path& clone,
                 CommitsByTime& commits) {
  static const Pattern pull_request(R"(\(#(\d{1,9})\)[^(]*$)");
  Strings words = {"git", "-C", clone, "log", "--no-patch", "--format=%ct %H %s"};
  words.push_back(range.older + ".." + range.newer);
  append(words, selection);
  for (const std::string& line :
       lines_of(output_of({.arguments = words}, "read " + clone.string(), 600))) {
    const Strings fields = split(line, ' ');
    if (fields.size() < 3) continue;
    Commit commit{.id = fields[1], .subject = join({fields.begin() + 2, fields.end()}, " ")};
    if (const auto number = pull_request.groups_in(commit.subject))
      commit.pull_request = std::stoi(number->front());
    commits.emplace(fields[0], commit);
  }
}

}  // namespace

std::vector<Commit> commits_behind(const Changes& changes, ChangeIndex& index, bool bad_is_older,
                                   const CommitRange& range, const fs::path& clone) {
  CommitsByTime by_time;
  for (const SourceChange* change : changes) {
    std::string older_file = change->comparison->good_file;
    std::string newer_file = change->file();
    if (bad_is_older) std::swap(older_file, newer_file);
    for (const ChangedLines& lines : lines_changed_by(*change, index.sources(), bad_is_older)) {
      const Strings selection = selection_for(lines, older_file, newer_file);
      if (!selection.empty()) add_commits(selection, range, clone, by_time);
    }
  }
  std::vector<Commit> commits;
  for (const auto& [time, commit] : by_time) add_once(commits, commit);
  return commits;
}

}  // namespace torchrepro
