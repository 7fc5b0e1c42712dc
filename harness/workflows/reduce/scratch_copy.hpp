// A changed copy of a user's script, in a temporary mirror of the user's folder.
#pragma once

#include "reduce/folder_mirror.hpp"
#include "types/case.hpp"

namespace torchrepro {

class ScratchCopy {
 public:
  // The mirror has `source` in place of the file `script`. The copy may also write in `writable`.
  ScratchCopy(const FolderMirror& mirror, const fs::path& script, const std::string& source,
              const Strings& writable);

  // Makes the target start in the mirror, and keeps it from changing what lies outside.
  void confine(Case& target) const;

  // Whether the mirror still has all the user's files.
  [[nodiscard]] bool is_whole() const;

 private:
  TempFolder scratch_;
  std::vector<fs::path> links_;
  fs::path start_folder_;
  Variables variables_;
};

// Whether the kernel can limit where a process writes.
bool has_landlock();

}  // namespace torchrepro
