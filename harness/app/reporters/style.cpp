#include "reporters/style.hpp"

#include <unistd.h>

#include <algorithm>

namespace torchrepro {
namespace {

size_t width_of(const std::string& text) { return character_count(printable(text)); }

std::string escaped(bool colour, const char* code, const std::string& text) {
  return colour ? std::string("\x1b[") + code + "m" + text + "\x1b[0m" : text;
}

}  // namespace

bool is_terminal(std::FILE* stream) {
  return isatty(fileno(stream)) != 0 && variable("TERM") != "dumb";
}

Style Style::of(std::FILE* stream) {
  return {.colour = is_terminal(stream) && variable("NO_COLOR").empty()};
}

std::string Style::paint(const std::string& text, Verdict verdict) const {
  switch (verdict) {
    case Verdict::kPassed:
      return escaped(colour, "32", text);
    case Verdict::kReproduced:
      return escaped(colour, "36", text);
    case Verdict::kSkipped:
      return escaped(colour, "2", text);
    default:
      return escaped(colour, "1;31", text);
  }
}

std::string Style::bold(const std::string& text) const { return escaped(colour, "1", text); }

std::string align(const std::vector<Strings>& rows) {
  std::vector<size_t> widths;
  for (const Strings& row : rows) {
    if (row.size() == 1) continue;
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const Strings& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += row[i];
      if (i + 1 < row.size()) text.append(widths[i] - width_of(row[i]) + 2, ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace torchrepro
