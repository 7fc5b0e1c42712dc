// A folder for Inductor that still holds the kernels that earlier cells compiled, and nothing else.
// A kernel is named by a hash of its source and flags, so it hides no failure as a graph would.
// One cell has the folder at a time, and always at one path, which torch 2.7 puts in the source.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "types/environment.hpp"

namespace torchrepro {

class KernelFolder {
 public:
  explicit KernelFolder(const Environment& environment);

  [[nodiscard]] const fs::path& path() const { return path_; }

  // Without this call, what the cell wrote is thrown away: a process that is killed while it
  // compiles leaves half a file.
  void keep() const;

 private:
  fs::path path_;
  std::optional<FileLock> lock_;
};

}  // namespace torchrepro
