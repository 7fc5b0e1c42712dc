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

  // The groups of the first match, "" for one that took no part.
  [[nodiscard]] std::optional<std::vector<std::string>> groups_in(std::string_view text) const;

  [[nodiscard]] std::string erase_from(std::string text) const;
  [[nodiscard]] const std::string& source() const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace torchrepro
