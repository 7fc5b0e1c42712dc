// What `--torch` asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "envs/environment.hpp"

namespace torchrepro {

struct Request {
  enum class Kind {
    kExact,   // 2.8.0
    kMinors,  // 2.8, 2.8..2.13, all: the newest patch of each minor release
    kPath
  };

  std::string text;
  Kind kind = Kind::kExact;
  std::optional<Source> source;  // none: conda-forge, and pip where that has no build
  Version first;
  std::optional<Version> last;  // none: the newest on offer. With two parts, any patch of it
  fs::path path;

  // Whether it covers this version, from whatever source.
  [[nodiscard]] bool covers(const Version& version) const;
};

// Each of `lists` is comma-separated. Throws UsageError.
std::vector<Request> parse_requests(const Strings& lists);

}  // namespace torchrepro
