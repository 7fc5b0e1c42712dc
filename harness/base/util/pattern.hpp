// A regular expression. RE2 takes linear time, where std::regex overflows the stack on long logs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace torchrepro {

class Pattern {
 public:
  // Throws UsageError if `source` is not a regular expression.
  explicit Pattern(const std::string& source);

  [[nodiscard]] bool found_in(std::string_view text) const;

  // Returns the part of `text` that matches first. This is much faster than asking for groups.
  [[nodiscard]] std::optional<std::string_view> first_in(std::string_view text) const;

  // Returns the groups of the first match. A group that did not take part is "".
  [[nodiscard]] std::optional<std::vector<std::string>> groups_in(std::string_view text) const;

  // Returns the first group of every match.
  [[nodiscard]] std::vector<std::string> all_in(std::string_view text) const;

  // Replaces every match. `replacement` may refer to a group as \1.
  [[nodiscard]] std::string replace_in(std::string text, const char* replacement) const;
  [[nodiscard]] std::string erase_from(std::string text) const {
    return replace_in(std::move(text), "");
  }
  [[nodiscard]] const std::string& source() const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace torchrepro
