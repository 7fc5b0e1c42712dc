#include "execute/kernels.hpp"

#include <fmt/format.h>

#include <vector>

#include "host/locations.hpp"
#include "host/machine.hpp"
#include "host/source_files.hpp"

namespace torchrepro {
namespace {

fs::path marker_of(const fs::path& folder) { return folder.string() + ".in-use"; }

}  // namespace

KernelFolder::KernelFolder(const Environment& environment) {
  // Kernels are built with -march=native, and machines may share the cache.
  const std::string key =
      fingerprint({environment.stamp, stamp_of(cpp_compiler()), processor_features()});
  for (int slot = 0; !lock_; ++slot) {
    path_ = environment.builds / fmt::format("kernels-{}-{}", key.substr(0, 12), slot);
    lock_ = FileLock::try_acquire(path_.string() + ".lock", FileLock::Mode::kExclusive);
  }
  make_folders(path_);
  std::error_code was_kept;
  const fs::file_time_type unfinished_since = fs::last_write_time(marker_of(path_), was_kept);
  for (const fs::path& entry : std::vector<fs::path>(fs::directory_iterator(path_), {})) {
    // Inductor keeps kernels in folders that are named by two letters of their hash.
    const bool is_kernels = entry.filename().native().size() == 2;
    if (!is_kernels || (!was_kept && fs::last_write_time(entry) >= unfinished_since))
      fs::remove_all(entry);
  }
  touch(path_);
  write_file(marker_of(path_), "");
}

void KernelFolder::keep() const {
  std::error_code ignored;
  fs::remove(marker_of(path_), ignored);
}

}  // namespace torchrepro
