// What `--torch` asks for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/environment.hpp"

namespace torchrepro {

// This takes the place of a date in `nightly:latest`.
constexpr int kLatestNightly = 99999999;

// Returns 20261103 for 2.16.0.dev20261103, and 0 for a version that is not a nightly.
int date_of(const Version& nightly);

// Returns "2026-11-03" for 20261103.
std::string date_text(int date);

struct TorchRequest {
  enum class Kind {
    kExact,      // An example is 2.8.0.
    kMinors,     // 2.8, 2.8..2.13 and `all` take the newest patch of each minor release.
    kNightlies,  // This is nightly:2026-11-03, nightly:latest, or a range of those.
    kPath
  };

  std::string text;
  Kind kind = Kind::kExact;
  std::optional<Source> source;  // The default is conda-forge, or pip where that has no build.
  Version first;
  std::optional<Version> last;  // The default is the newest. Two numbers include every patch.
  fs::path path;
  int first_date = 0;  // Dates are written as 20261103.
  int last_date = 0;

  [[nodiscard]] bool is_range() const;

  // Whether the request includes this version, from whatever source.
  [[nodiscard]] bool covers(const Version& version) const;
};

// One column of the matrix.
struct ResolvedTorch {
  std::string label;  // This is the version, or the request's text if there is no version.
  Source source = Source::kPath;
  Version version;
  fs::path path;
  std::string python;   // This is a version such as "3.11", unless the source's usual one will do.
  std::string error;    // This says why there is nothing to install.
  std::string gap;      // This says why a release inside a range is left out.
  std::string warning;  // This says why it may not be the newest patch.
  bool source_was_named = false;
  bool for_gpus = false;  // It stands for whichever CUDA build suits the GPUs.
  std::string build;      // This is a build such as "cu126", if the configured index has another.
  bool python_is_required = false;  // If no source has a build for `python`, that is an error.
  Strings companions;               // These, such as torchvision, are installed along with it.

  // Whether both name one environment.
  [[nodiscard]] bool is_same_as(const ResolvedTorch& other) const {
    if (!path.empty() || !other.path.empty()) return path == other.path;
    return source == other.source && label == other.label && python == other.python;
  }
};

}  // namespace torchrepro
