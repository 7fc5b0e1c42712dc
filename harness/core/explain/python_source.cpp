#include "explain/python_source.hpp"

#include <algorithm>

namespace torchrepro {
namespace {

// Ignores what formatters do: add trailing commas, move an assert's parentheses and split strings.
std::string key_of(const Strings& tokens) {
  std::string key;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    const bool is_trailing_comma =
        token == "," && i + 1 < tokens.size() && tokens[i + 1].find_first_of(")]}") == 0;
    if (is_trailing_comma || (tokens.front() == "assert" && (token == "(" || token == ")")))
      continue;
    const bool continues_string = i > 0 && token.starts_with('"') && tokens[i - 1].starts_with('"');
    key += continues_string ? token.substr(1) : " " + token;
  }
  return key;
}

SourcePosition position_of(const Json& pair) { return {.line = pair.at(0), .column = pair.at(1)}; }

}  // namespace

PythonSource PythonSource::from_json(const Json& json) {
  PythonSource source{.syntax_error = json.at("syntax_error"),
                      .lines = json.at("lines"),
                      .line_keys = json.at("line_keys"),
                      .imports = json.at("imports"),
                      .header_lines = json.at("header_lines")};
  for (const Json& each : json.at("statements")) {
    const Strings tokens = each.at("tokens");
    source.statements.push_back({.start = position_of(each.at("start")),
                                 .end = position_of(each.at("end")),
                                 .tokens = tokens,
                                 .key = key_of(tokens)});
  }
  for (const Json& each : json.at("definitions")) {
    const SourcePosition start = position_of(each.at("start"));
    const SourcePosition end = position_of(each.at("end"));
    source.definitions.push_back({.name = each.at("name"),
                                  .is_class = each.at("is_class"),
                                  .start = start,
                                  .end = end,
                                  .statements = {.begin = source.statement_at(start.line),
                                                 .end = source.statement_at(end.line + 1)}});
  }
  return source;
}

size_t PythonSource::statement_at(size_t line) const {
  return std::partition_point(statements.begin(), statements.end(),
                              [line](const Statement& each) { return each.end.line < line; }) -
         statements.begin();
}

const Definition& PythonSource::innermost_around(size_t statement) const {
  const Definition* innermost = definitions.data();
  for (const Definition& each : definitions) {
    if (each.statements.begin <= statement && statement < each.statements.end) innermost = &each;
  }
  return *innermost;
}

}  // namespace torchrepro
