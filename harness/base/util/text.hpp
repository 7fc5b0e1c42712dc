// Helpers for strings and their encodings.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace torchrepro {

using Strings = std::vector<std::string>;

std::string trim(std::string_view text);
Strings split(std::string_view text, char separator);
std::string join(const Strings& parts, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string first_line(std::string_view text);
std::string last_lines(std::string_view text, size_t count);
std::string indent(std::string_view text, size_t spaces);

// Splits at LF, CRLF and CR. A final line end does not start another line.
Strings lines_of(std::string_view text);

// Cuts `text` after `longest` bytes, and marks the cut with "...".
std::string shortened(const std::string& text, size_t longest);

// Returns, for example, "1 rank" or "2 ranks".
std::string count_of(size_t count, std::string_view noun);

// Replaces each sequence of bytes that is not UTF-8 with U+FFFD. Use this for a program's output or
// a piece of a text, whose first bytes are no byte-order mark even if they look like one.
std::string valid_utf8(std::string_view text);
inline bool is_utf8(std::string_view text) { return valid_utf8(text) == text; }

// These two count Unicode code points.
size_t character_count(std::string_view text);
std::string without_first_characters(std::string_view text, int count);

// Makes `text` safe for a terminal and for XML. The result is valid UTF-8, and has no escape
// sequences and no control characters other than tab and newline.
std::string printable(std::string_view text);

// Returns the end of an error message: `; did you mean "x"?` if a candidate is close to `word`,
// and otherwise `; choose from x, y`.
std::string suggestion(std::string_view word, const Strings& candidates);

// These two quote words so that a POSIX shell reads them back unchanged.
std::string shell_word(std::string_view word);
std::string shell_words(const Strings& words);

// Returns a hash of 32 hexadecimal digits, which depends on every part and on where each ends.
std::string fingerprint(const Strings& parts);

}  // namespace torchrepro
