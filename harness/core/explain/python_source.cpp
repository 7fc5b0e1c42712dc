#include "explain/python_source.hpp"

#include <algorithm>

#include "explain/python_tokens.hpp"
#include "util/contains.hpp"

namespace torchrepro {
namespace {

using Tokens = std::vector<Token>;

// The place of the name in `def name`, `async def name` or `class name`; 0 if it is none of them.
size_t place_of_name(const Strings& tokens) {
  const size_t keyword = tokens.front() == "async" ? 1 : 0;
  const bool defines =
      tokens.size() > keyword + 1 && (tokens[keyword] == "def" || tokens[keyword] == "class");
  return defines ? keyword + 1 : 0;
}

Tokens without_parameter_types(const Tokens& tokens) {
  Tokens kept;
  bool in_type = false;
  bool in_default = false;  // where a colon is a lambda's
  for (const Token& token : tokens) {
    const std::string& text = token.text;
    if (token.depth == 1 && (text == "," || text == "=")) {
      in_type = false;
      in_default = text == "=";
    }
    if (token.depth == 0 &&
        (text == ":" || (text == ")" && !kept.empty() && kept.back().text != ")")))
      in_type = false;
    if ((token.depth == 1 && text == ":" && !in_default) || (token.depth == 0 && text == "->"))
      in_type = true;
    if (!in_type) kept.push_back(token);
  }
  return kept;
}

// `x: int = 1` becomes `x = 1`, and `x: int` becomes `x`.
void drop_variable_type(Tokens& tokens) {
  static const Strings keywords = {"else", "try", "finally", "except", "lambda"};
  size_t colon = 1;
  while (colon + 1 < tokens.size() && tokens[colon].text == ".") colon += 2;
  if (colon >= tokens.size() || tokens[colon].text != ":" ||
      contains(keywords, tokens.front().text))
    return;
  const auto first = tokens.begin() + static_cast<std::ptrdiff_t>(colon);
  tokens.erase(first, std::find_if(first, tokens.end(), [](const Token& token) {
                 return token.depth == 0 && token.text == "=";
               }));
}

Tokens meaningful(Tokens tokens) {
  if (std::all_of(tokens.begin(), tokens.end(),
                  [](const Token& token) { return token.is_string(); }))
    return {};
  if (tokens.front().text == "def" || (tokens.size() > 1 && tokens[1].text == "def"))
    return without_parameter_types(tokens);
  drop_variable_type(tokens);
  return tokens;
}

// Formatters add trailing commas, move an assert's parentheses, and split strings.
std::string key_of(const Strings& tokens) {
  std::string key;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    const bool is_last_comma =
        token == "," && i + 1 < tokens.size() && tokens[i + 1].find_first_of(")]}") == 0;
    if (is_last_comma || (tokens.front() == "assert" && (token == "(" || token == ")"))) continue;
    const bool goes_on = i > 0 && token.starts_with('"') && tokens[i - 1].starts_with('"');
    key += goes_on ? token.substr(1) : " " + token;
  }
  return key;
}

std::vector<Definition> definitions_in(const std::vector<Statement>& statements) {
  std::vector<Definition> all = {{.name = "<module>", .end = statements.size()}};
  std::vector<std::pair<size_t, size_t>> open;  // each one's place in `all`, and its indent
  for (size_t i = 0; i < statements.size(); ++i) {
    const Statement& statement = statements[i];
    for (; !open.empty() && statement.indent <= open.back().second; open.pop_back())
      all[open.back().first].end = i;
    const size_t name = place_of_name(statement.tokens);
    if (name == 0) continue;
    size_t begin = i;
    while (begin > 0 && statements[begin - 1].tokens.front() == "@") --begin;
    all.push_back(
        {.name = (open.empty() ? "" : all[open.back().first].name + ".") + statement.tokens[name],
         .begin = begin,
         .end = statements.size(),
         .is_class = statement.tokens[name - 1] == "class"});
    open.emplace_back(all.size() - 1, statement.indent);
  }
  return all;
}

}  // namespace

PythonSource::PythonSource(const std::string& text)
    : lines(split(text, '\n')), line_keys(lines.size()) {
  for (LogicalLine& line : logical_lines(text)) {
    Statement statement{.first_line = line.tokens.front().line,
                        .last_line = line.tokens.back().last_line,
                        .indent = line.indent};
    for (Token& token : meaningful(std::move(line.tokens))) {
      line_keys[token.line] +=
          token.text == "," ? "" : token.text.substr(0, token.text.find('\n')) + " ";
      for (size_t i = token.line + 1; i <= token.last_line; ++i) line_keys[i] = trim(lines[i]);
      statement.tokens.push_back(std::move(token.text));
    }
    if (statement.tokens.empty()) continue;
    statement.key = key_of(statement.tokens);
    statements.push_back(std::move(statement));
  }
  definitions = definitions_in(statements);
}

size_t PythonSource::statement_at(size_t line) const {
  return std::partition_point(statements.begin(), statements.end(),
                              [line](const Statement& each) { return each.last_line < line; }) -
         statements.begin();
}

const Definition& PythonSource::innermost_around(size_t statement) const {
  const Definition* innermost = definitions.data();
  for (const Definition& each : definitions) {
    if (each.begin <= statement && statement < each.end) innermost = &each;
  }
  return *innermost;
}

}  // namespace torchrepro
