// What `--torch` asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "envs/environment.hpp"

namespace torchrepro {

// In place of a date.
constexpr int kLatestNightly = 99999999;

// 20261103 for 2.16.0.dev20261103; 0 for what is no nightly.
int date_of(const Version& nightly);

// "2026-11-03".
std::string date_text(int date);

struct Request {
  enum class Kind {
    kExact,      // 2.8.0
    kMinors,     // 2.8, 2.8..2.13, all: the newest patch of each minor release
    kNightlies,  // nightly:2026-11-03, nightly:latest, or a range of those
    kPath
  };

  std::string text;
  Kind kind = Kind::kExact;
  std::optional<Source> source;  // none: conda-forge, and pip where that has no build
  Version first;
  std::optional<Version> last;  // none: the newest on offer. With two parts, any patch of it
  fs::path path;
  int first_date = 0;  // as 20261103
  int last_date = 0;

  [[nodiscard]] bool is_range() const;

  // Whether it covers this version, from whatever source.
  [[nodiscard]] bool covers(const Version& version) const;
};

// Each of `lists` is comma-separated. Throws UsageError.
std::vector<Request> parse_requests(const Strings& lists);

}  // namespace torchrepro
