#include "scaffold/refill.hpp"

#include "catalog/toml_table.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

bool parses(const std::string& text) {
  try {
    TomlTable::parse(text, {});
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

// Each is a comment, a blank line, a header, or a key with every line of its value.
Strings statements_of(const std::string& manifest) {
  Strings statements(1);
  for (const std::string& line : split(manifest, '\n')) {
    statements.back() += line + "\n";
    if (parses(statements.back())) statements.emplace_back();
  }
  if (statements.back().empty()) statements.pop_back();
  if (statements.back() == "\n") statements.pop_back();
  return statements;
}

bool opens(const std::string& statement, const std::string& variant) {
  static const Pattern header(
      R"(^\W{0,3}\s*\[\s*variants\s*\.\s*(?:["']([^"']+)["']|([\w-]+))\s*\])");
  const std::optional<Strings> name = header.groups_in(statement);
  return name && !trim(statement).starts_with('#') && join(*name, "") == variant;
}

}  // namespace

std::optional<std::string> with_fails(const std::string& manifest, const std::string& variant,
                                      const Strings& lines) {
  static const Pattern key(R"(^\s*["']?fails["']?\s*=)");
  static const Pattern line_start(R"((?m)^([^\n]))");
  const std::string line_end = manifest.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  Strings statements = statements_of(manifest);
  size_t last = 0;  // of the table's own statements
  while (last < statements.size() && !opens(statements[last], variant)) ++last;
  if (last == statements.size()) return std::nullopt;
  for (size_t i = last + 1; i < statements.size() && !trim(statements[i]).starts_with('['); ++i) {
    const std::string text = trim(statements[i]);
    if (!text.empty() && !text.starts_with('#')) last = i;
    if (!key.found_in(text)) continue;
    statements[i] = line_start.replace_in(statements[i], "# was: \\1");
    break;
  }
  statements[last] += join(lines, line_end) + line_end;
  std::string edited = join(statements, "");
  if (!parses(edited)) return std::nullopt;  // as with [[variants.NAME.fails]] further down
  return edited;
}

}  // namespace torchrepro
