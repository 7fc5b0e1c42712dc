#include "reporters/markdown.hpp"

#include <algorithm>

#include "util/pattern.hpp"

namespace torchrepro::markdown {
namespace {

// Also drops the bidirectional overrides, with which text can appear in another order than it has.
std::string safe_to_show(const std::string& content) {
  static const Pattern overrides(R"([\x{202A}-\x{202E}\x{2066}-\x{2069}])");
  return overrides.replace_in(printable(join(lines_of(content), "\n")), "");
}

std::string one_line(const std::string& content) {
  return replace_all(safe_to_show(content), "\n", " ");
}

// Returns a fence that is longer than any run of backticks in the content.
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
  static const Pattern spaces("[ \t]+");
  // Even when escaped, a mention or an issue's number notifies someone, and an address becomes a
  // link. A zero-width space prevents that.
  static const Pattern link(R"((?i)([@#])(\w)|(\bgh-)(\d)|(:)(//)|(\bwww)(\.))");
  const std::string line = trim(spaces.replace_in(one_line(content), " "));
  return special.replace_in(link.replace_in(line, "\\1\\3\\5\\7\u200B\\2\\4\\6\\8"), R"(\\\1)");
}

std::string code(const std::string& content) {
  const std::string line = one_line(content);
  const std::string fence = fence_for(line, 1);
  const std::string padding = fence.size() > 1 ? " " : "";
  return fence + padding + line + padding + fence;
}

std::string block(const std::string& language, const std::string& content) {
  std::string clean = safe_to_show(content);
  clean.erase(clean.find_last_not_of('\n') + 1);
  const std::string fence = fence_for(clean, 3);
  return fence + language + "\n" + clean + "\n" + fence + "\n";
}

std::string table(const Strings& heading, const std::vector<Strings>& rows) {
  std::string all = table_row(heading) + table_row(Strings(heading.size(), "---"));
  for (const Strings& row : rows) all += table_row(row);
  return all;
}

}  // namespace torchrepro::markdown
