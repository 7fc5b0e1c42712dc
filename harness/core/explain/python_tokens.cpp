#include "explain/python_tokens.hpp"

#include <algorithm>
#include <cctype>

namespace torchrepro {
namespace {

bool is_word(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}
bool is_quote(char c) { return c == '"' || c == '\''; }

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  std::vector<LogicalLine> scan() {
    while (at_ < text_.size()) step();
    end_line();
    return std::move(lines_);
  }

 private:
  [[nodiscard]] char peek(size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }

  void step() {
    const char c = peek();
    if (c == '\n') {
      if (depth_ == 0 && !continued_) end_line();
      continued_ = false;
      ++line_;
      line_start_ = ++at_;
    } else if (c == '#') {
      at_ = std::min(text_.find('\n', at_), text_.size());
    } else if (c == ' ' || c == '\t' || c == '\r' || c == '\\') {
      continued_ = continued_ || c == '\\';
      ++at_;
    } else {
      if (current_.tokens.empty()) current_.indent = at_ - line_start_;
      const size_t line = line_;
      std::string text = read_token();
      if (text == ")" || text == "]" || text == "}") depth_ = std::max(depth_ - 1, 0);
      const bool opens = text == "(" || text == "[" || text == "{";
      current_.tokens.push_back(
          {.text = std::move(text), .line = line, .last_line = line_, .depth = depth_});
      depth_ += opens ? 1 : 0;
    }
  }

  std::string read_token() {
    const size_t start = at_;
    while (is_word(peek())) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    if (is_quote(peek()) && word.size() <= 2 &&
        word.find_first_not_of("rRbBfFuU") == std::string_view::npos) {
      return read_string();
    }
    if (!word.empty()) return std::string(word);
    const bool is_pair =
        (peek(1) == '=' && std::string_view("=!<>:").find(peek()) != std::string_view::npos) ||
        (peek() == '-' && peek(1) == '>');
    at_ += is_pair ? 2 : 1;
    return std::string(text_.substr(start, at_ - start));
  }

  std::string read_string() {
    const std::string quote(peek(1) == peek() && peek(2) == peek() ? 3 : 1, peek());
    at_ += quote.size();
    std::string content = "\"";
    for (bool escaped = false; at_ < text_.size(); ++at_) {
      const char c = peek();
      if (!escaped && c == quote.front() && text_.substr(at_, quote.size()) == quote) {
        at_ += quote.size();
        break;
      }
      if (c == '\n' && quote.size() == 1 && !escaped) break;  // never closed
      line_ += c == '\n' ? 1 : 0;
      escaped = !escaped && c == '\\';
      content += c;
    }
    return content;
  }

  void end_line() {
    if (!current_.tokens.empty()) lines_.push_back(std::move(current_));
    current_ = {};
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t line_ = 0;
  size_t line_start_ = 0;
  int depth_ = 0;
  bool continued_ = false;
  LogicalLine current_;
  std::vector<LogicalLine> lines_;
};

}  // namespace

std::vector<LogicalLine> logical_lines(std::string_view text) { return Scanner(text).scan(); }

}  // namespace torchrepro
