#include "reporters/markdown.hpp"

#include <algorithm>

#include "util/pattern.hpp"

namespace torchrepro::markdown {
namespace {

std::string one_line(const std::string& content) {
  return replace_all(printable(content), "\n", " ");
}

// Longer than any run of backticks inside.
std::string fence_for(const std::string& content, size_t least) {
  static const Pattern run("(`+)");
  for (const std::string& ticks : run.all_in(content)) least = std::max(least, ticks.size() + 1);
  std::string fence(least, '`');
  return fence;
}

std::string table_row(const Strings& cells) {
  std::string row = "|";
  for (const std::string& cell : cells) row += " " + text(cell) + " |";
  return row + "\n";
}

}  // namespace

std::string text(const std::string& content) {
  static const Pattern special(R"(([\\`*_\[\]<>|~&$#!]))");
  // A backslash does not keep GitHub from taking @name for a mention; a word joiner does.
  return replace_all(special.replace_in(one_line(content), R"(\\\1)"), "@", "@&#8288;");
}

std::string code(const std::string& content) {
  const std::string line = one_line(content);
  const std::string fence = fence_for(line, 1);
  const std::string padding = fence.size() > 1 ? " " : "";
  return fence + padding + line + padding + fence;
}

std::string block(const std::string& language, const std::string& content) {
  const std::string clean = printable(content);
  const std::string fence = fence_for(clean, 3);
  return fence + language + "\n" + clean + "\n" + fence + "\n";
}

std::string table(const Strings& heading, const std::vector<Strings>& rows) {
  std::string all = table_row(heading) + table_row(Strings(heading.size(), "---"));
  for (const Strings& row : rows) all += table_row(row);
  return all;
}

}  // namespace torchrepro::markdown
