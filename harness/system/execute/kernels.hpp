// A kernel folder is an Inductor cache that keeps only the kernels that earlier cells compiled. A
// kernel is named by a hash of its source and flags, so it cannot hide a failure as a cached graph
// could. One cell uses the folder at a time. Its path never changes, because torch 2.7 writes the
// path into the source.
#pragma once

#include <optional>

#include "host/files.hpp"
#include "types/environment.hpp"

namespace torchrepro {

class KernelFolder {
 public:
  explicit KernelFolder(const Environment& environment);

  [[nodiscard]] const fs::path& path() const { return path_; }

  // Keeps the kernels that the cell wrote. Without this call they are discarded, because a process
  // that is killed while it compiles leaves a partial file.
  void keep() const;

 private:
  fs::path path_;
  std::optional<FileLock> lock_;
};

}  // namespace torchrepro
