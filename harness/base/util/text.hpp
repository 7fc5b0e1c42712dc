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

// The lines of a file as editors and shells save them: UTF-8 or UTF-16, with any BOM and line ends.
Strings lines_of(std::string_view content);

// At most `longest` bytes of `text`, and then "...".
std::string shortened(const std::string& text, size_t longest);

// "1 rank", "2 ranks".
std::string count_of(size_t count, std::string_view noun);

// Valid UTF-8, without escape sequences or control characters other than tab and newline:
// safe in a terminal and in XML.
std::string printable(std::string_view text);

// `text` with each byte that is not UTF-8 replaced by U+FFFD.
std::string valid_utf8(std::string_view text);

// `; did you mean "x"?` when a candidate is near `word`, otherwise `; choose from x, y`.
std::string suggestion(std::string_view word, const Strings& candidates);

// One word of a POSIX shell command. Only for showing: the harness never starts a shell.
std::string shell_word(std::string_view word);
std::string shell_words(const Strings& words);

// 32 hexadecimal digits that depend on every part and on where each ends.
std::string fingerprint(const Strings& parts);

}  // namespace torchrepro
