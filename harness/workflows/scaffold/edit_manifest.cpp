#include "scaffold/edit_manifest.hpp"

#include "catalog/toml_table.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

bool is_valid_toml(const std::string& text) {
  try {
    TomlTable::parse(text, {});
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

// Splits the manifest into comments, blank lines, headers, and keys with all lines of their values.
Strings statements_of(const std::string& manifest) {
  Strings statements(1);
  for (const std::string& line : split(manifest, '\n')) {
    statements.back() += line + "\n";
    if (is_valid_toml(statements.back())) statements.emplace_back();
  }
  if (statements.back().empty()) statements.pop_back();
  if (statements.back() == "\n") statements.pop_back();
  return statements;
}

bool is_header_of(const std::string& statement, const std::string& variant) {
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
  size_t last = 0;  // This becomes the index of the table's last statement.
  while (last < statements.size() && !is_header_of(statements[last], variant)) ++last;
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
  // The new key conflicts with any [[variants.NAME.fails]] table further down.
  if (!is_valid_toml(edited)) return std::nullopt;
  return edited;
}

}  // namespace torchrepro
