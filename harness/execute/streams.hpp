// Where a rank's standard output and error go: straight into its log, or each into a file of its
// own that is copied there as it grows.
#pragma once

#include <array>

#include "util/files.hpp"

namespace torchrepro {

// Where a rank's standard output is kept alone, beside its log.
fs::path output_file(const fs::path& log);

class Streams {
 public:
  Streams(const fs::path& log, bool apart);

  [[nodiscard]] const fs::path& output() const { return files_[0].first; }
  [[nodiscard]] const fs::path& errors() const { return files_[1].first; }

  // Output first, so that a traceback comes after what was printed just before it.
  void copy_to_log();

  // Of the files of their own.
  void remove(bool keeps_output) const;

 private:
  fs::path log_;
  std::array<std::pair<fs::path, size_t>, 2> files_;  // each with the bytes that were copied
};

}  // namespace torchrepro
