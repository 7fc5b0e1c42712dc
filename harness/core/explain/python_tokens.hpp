// Splits Python source into logical lines of tokens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace torchrepro {

// A string's text is its content behind one double quote, whatever its prefix and quotes were.
struct Token {
  std::string text;
  size_t line = 0;  // from 0
  size_t last_line = 0;
  int depth = 0;  // of brackets; a bracket itself is outside

  [[nodiscard]] bool is_string() const { return text.starts_with('"'); }
};

struct LogicalLine {
  size_t indent = 0;
  std::vector<Token> tokens;  // never empty
};

// Takes any text: what is not Python gives tokens that mean nothing.
std::vector<LogicalLine> logical_lines(std::string_view text);

}  // namespace torchrepro
