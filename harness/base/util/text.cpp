#include "util/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unicode/unistr.h>
#include <xxhash.h>

#include <algorithm>
#include <numeric>

#include "util/error.hpp"
#include "util/pattern.hpp"

namespace torchrepro {
namespace {

constexpr std::string_view kSpace = " \t\r\n";

// ICU counts in 32 bits, and one of its strings holds little more than this many characters.
constexpr size_t kMostTextBytes = 1'000'000'000;

icu::StringPiece icu_piece(std::string_view text) {
  if (text.size() > kMostTextBytes)
    throw UsageError("the text is larger than 1 GB; split the file, or give only its end");
  return {text.data(), static_cast<int32_t>(text.size())};
}

icu::UnicodeString from_utf8(std::string_view text) {
  return icu::UnicodeString::fromUTF8(icu_piece(text));
}

std::string to_utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t substituted = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({substituted, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string trim(std::string_view text) {
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return "";
  return std::string(text.substr(first, text.find_last_not_of(kSpace) - first + 1));
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (true) {
    const size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string join(const Strings& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; !from.empty() && (at = text.find(from, at)) != std::string::npos;) {
    text.replace(at, from.size(), to);
    at += to.size();
  }
  return text;
}

Strings lines_of(std::string_view text) {
  static const Pattern line_end(R"(\r\n?)");
  Strings lines = split(line_end.replace_in(std::string(text), "\n"), '\n');
  if (lines.back().empty()) lines.pop_back();
  return lines;
}

std::string shortened(const std::string& text, size_t longest) {
  return text.size() > longest ? valid_utf8(text.substr(0, longest)) + "..." : text;
}

std::string first_line(std::string_view text) {
  const std::string trimmed = trim(text);
  return trimmed.substr(0, trimmed.find('\n'));
}

std::string last_lines(std::string_view text, size_t count) {
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  for (size_t i = text.size(); i > 0; --i) {
    if (text[i - 1] == '\n' && --count == 0) return std::string(text.substr(i));
  }
  return std::string(text);
}

std::string indent(std::string_view text, size_t spaces) {
  Strings lines = split(text, '\n');
  for (std::string& line : lines) line.insert(0, line.empty() ? 0 : spaces, ' ');
  return join(lines, "\n");
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string valid_utf8(std::string_view text) { return to_utf8(from_utf8(text)); }

size_t character_count(std::string_view text) { return from_utf8(text).countChar32(); }

std::string without_first_characters(std::string_view text, int count) {
  const icu::UnicodeString characters = from_utf8(text);
  return to_utf8(characters.tempSubString(characters.moveIndex32(0, count)));
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(text);
  static const Pattern unprintable(
      R"(\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\x{fffe}\x{ffff}])");
  return unprintable.erase_from(valid_utf8(text));
}

std::string suggestion(std::string_view word, const Strings& candidates) {
  const auto distance = [word](const std::string& other) { return edit_distance(word, other); };
  const auto nearest = std::ranges::min_element(candidates, {}, distance);
  if (nearest == candidates.end()) return "";
  if (distance(*nearest) <= std::max<size_t>(2, word.size() / 4))
    return fmt::format("; did you mean \"{}\"?", *nearest);
  return "; choose from " + join(candidates, ", ");
}

std::string shell_word(std::string_view word) {
  static const Pattern plain(R"(^[\w@%+=:,./-]+$)");
  if (plain.found_in(word)) return std::string(word);
  return "'" + join(split(word, '\''), R"('\'')") + "'";
}

std::string shell_words(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

std::string fingerprint(const Strings& parts) {
  std::string framed;
  for (const std::string& part : parts)
    framed.append(std::to_string(part.size())).append(":" + part);
  const XXH128_hash_t hash = XXH3_128bits(framed.data(), framed.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace torchrepro
