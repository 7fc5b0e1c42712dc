// Versions and ranges of them, as PEP 440 defines both.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace torchrepro {

// A `+local` suffix names a build, not a release, so it is accepted and dropped.
struct Version {
  std::vector<int> release;
  std::optional<std::pair<std::string, int>> pre;  // This is "a", "b" or "rc", and its number.
  std::optional<int> post;
  std::optional<int> dev;

  static std::optional<Version> parse(std::string_view text);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_prerelease() const { return pre || dev; }

  // Returns only the release numbers: 2.9.1 for 2.9.1rc2.
  [[nodiscard]] Version base() const { return {.release = release}; }

  // Returns the first `parts` numbers, padded with zeros: 2.9 for 2.9.1rc2 and two parts.
  [[nodiscard]] Version truncated(size_t parts) const;

  friend std::strong_ordering operator<=>(const Version& a, const Version& b);
  friend bool operator==(const Version& a, const Version& b) { return std::is_eq(a <=> b); }
};

class VersionRange {
 public:
  // Takes clauses such as ">=2.8, <2.12, !=2.9.*". Throws UsageError.
  explicit VersionRange(std::string_view text);

  // Pre-releases are not excluded, because a user who runs one has asked for it.
  [[nodiscard]] bool contains(const Version& version) const;
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  struct Clause {
    std::string comparison;
    Version bound;
    bool wildcard = false;

    [[nodiscard]] bool allows(const Version& version) const;
  };

  std::string text_;
  std::vector<Clause> clauses_;
};

}  // namespace torchrepro
