// What `--torch` asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/environment.hpp"

namespace torchrepro {

// In place of a date.
constexpr int kLatestNightly = 99999999;

// 20261103 for 2.16.0.dev20261103; 0 for what is no nightly.
int date_of(const Version& nightly);

// "2026-11-03".
std::string date_text(int date);

struct TorchRequest {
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

// One column of the matrix.
struct ResolvedTorch {
  std::string label;  // the version, or what was asked for if it has none
  Source source = Source::kPath;
  Version version;
  fs::path path;
  std::string python;   // such as "3.11", where conda-forge's usual one will not do
  std::string error;    // why there is nothing to install
  std::string gap;      // why a release inside a range is left out
  std::string warning;  // why it may not be the newest patch
  bool source_was_named = false;
  bool for_gpus = false;  // it stands for whichever CUDA build suits them
  std::string build;      // such as "cu126", where that is not the configured index's own

  // Whether both name one environment.
  [[nodiscard]] bool is_same_as(const ResolvedTorch& other) const {
    if (!path.empty() || !other.path.empty()) return path == other.path;
    return source == other.source && label == other.label && python == other.python;
  }
};

}  // namespace torchrepro
